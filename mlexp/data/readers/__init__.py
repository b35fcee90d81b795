"""The formats, by name. Every module here is imported for any file, so each imports slow libraries late."""

from mlexp.data.formats import Format
from mlexp.gathering import gather

FORMATS: dict[str, Format] = gather(__name__)
