"""How a command runs, as opposed to what it computes."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from mlexp.engine.cache import Cache
from mlexp.report.terminal import Screen


@dataclass(frozen=True)
class Options:
    runs_dir: Path = Path("runs")
    jobs: int | None = None
    """None is every core that the process may use."""
    scheduler: str | None = None
    cache: bool = True
    figures: str | None = None
    """A vector format to write beside each PNG."""
    screen: Screen = field(default_factory=Screen)

    @cached_property
    def store(self) -> Cache | None:
        """Of fits and figures, unless `cache` is off."""
        return Cache(self.runs_dir) if self.cache else None
