"""From a raw table or corpus to a defensible model comparison in one command."""

__version__ = "0.1.0"
