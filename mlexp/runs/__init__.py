"""The run folder: write, open, list."""
