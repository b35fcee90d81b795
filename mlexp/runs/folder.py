"""The run folder: start one, write to it, and find it again."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mlexp.config.addresses import with_public_addresses
from mlexp.config.names import file_name
from mlexp.config.values import IN_MEMORY, IN_SESSION
from mlexp.errors import UserError, listed
from mlexp.runs import models
from mlexp.runs.files import read_json, write_json, write_text
from mlexp.runs.paths import command_line
from mlexp.runs.provenance import git_commit, library_versions

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
RECORD = "run.json"
CONFIG = "config.yaml"
METRICS = "metrics.json"
LAYOUT = "page/page.json"

type Status = Literal["running", "finished", "failed", "interrupted"]


@dataclass(frozen=True)
class RunFolder:
    """It stores no path to itself, so it can be moved. A `part` is the subfolder of one data set."""

    path: Path

    @classmethod
    def start(cls, runs_dir: Path, command: str, name: str, note: str | None = None) -> RunFolder:
        started = _now()
        folder = cls(_new_directory(Path(runs_dir), f"{started:%Y%m%d-%H%M%S}-{command}-{file_name(name)}"))
        facts = {"format_version": FORMAT_VERSION, "command": command, "name": name, "status": "running"}
        if note:
            facts["note"] = with_public_addresses(note)
        origin = {"versions": library_versions(), "git_commit": git_commit()}
        write_json(folder.path / RECORD, {**facts, "started": started.isoformat(), "ended": None, **origin})
        return folder

    def __enter__(self) -> RunFolder:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """A run that an error or Ctrl-C cuts short says so."""
        if error is not None and self.status == "running":
            self.finish("interrupted" if isinstance(error, KeyboardInterrupt) else "failed")

    @property
    def facts(self) -> dict[str, Any]:
        """The content of `run.json`."""
        facts = read_json(self.path / RECORD)
        written = facts.get("format_version") if isinstance(facts, dict) else None
        if not isinstance(written, int):
            raise UserError(f"its {RECORD} was not written by mlexp.", place=str(self.path))
        if written > FORMAT_VERSION:
            message = f"the run has format {written}, and this mlexp reads up to format {FORMAT_VERSION}."
            raise UserError(f"{message} Upgrade mlexp to open it.", place=str(self.path))
        return facts

    @property
    def status(self) -> Status:
        return self.facts["status"]

    @property
    def has_results(self) -> bool:
        return self.status != "running" and (self.path / LAYOUT).is_file()

    @property
    def model_parts(self) -> list[str]:
        """The parts that hold a model; `""` is the folder itself."""
        if (self.path / models.MODEL).is_file():
            return [""]
        return sorted(path.parent.name for path in self.path.glob(f"*/{models.MODEL}"))

    @property
    def configs(self) -> list[Path]:
        """In the order in which they were given."""
        found = self.path.glob("config*.yaml")
        return sorted(found, key=lambda path: (len(path.name), path))

    @property
    def needs_its_session(self) -> bool:
        """Whether a config names a class or function that only a notebook or script had."""
        return self._configs_hold(IN_SESSION)

    @property
    def can_repeat_from_config(self) -> bool:
        """False if the run used a DataFrame or a notebook's class, which no config holds."""
        return not self.needs_its_session and not self._configs_hold(IN_MEMORY)

    @property
    def how_to_repeat(self) -> str:
        if not self.can_repeat_from_config:
            return "Run the notebook or script that made it again."
        if "files" in self.facts:
            return f"Run it again with: {command_line('mlexp', 'runs', 'verify', self.path)}"
        sources = self.configs or self.facts.get("runs", [])
        return f"Run it again with: {command_line('mlexp', self.facts['command'], *sources)}"

    def _configs_hold(self, text: str) -> bool:
        return any(text in path.read_text("utf-8") for path in self.configs)

    def record(self, **facts: Any) -> None:
        write_json(self.path / RECORD, {**self.facts, **facts})

    def finish(self, status: Status) -> None:
        """The last thing that is written, so that a run which was killed never looks finished."""
        self.record(status=status, ended=_now().isoformat())

    def write_config(self, text: str, number: int = 1) -> None:
        """A comparison of several configs numbers them from the second on."""
        write_text(self.path / (CONFIG if number == 1 else f"config-{number}.yaml"), text)

    def write_frames(self, frames: dict[str, pd.DataFrame], part: str = "") -> None:
        from mlexp.runs.frames import write_frame

        for name, frame in frames.items():
            write_frame(frame, self.path / part / f"{name}.parquet")

    def read_frames(self, part: str = "") -> dict[str, pd.DataFrame]:
        from mlexp.runs.frames import read_frame

        # In an archive or on a USB stick, macOS adds a file `._NAME` beside each file.
        return {path.stem: read_frame(path) for path in sorted((self.path / part).glob("[!.]*.parquet"))}

    def model_folder(self, part: str = "") -> Path:
        """The folder of the saved model. Where there is none, the error says why."""
        if not (self.path / part / models.MODEL).is_file():
            raise UserError(self._why_no_model(), place=str(self.path / part))
        return self.path / part

    def _why_no_model(self) -> str:
        if parts := self.model_parts:
            return f"the run has a model for each data set. Name its subfolder: {listed(parts)}."
        if self.facts["command"] in ("train", "compare"):
            return f"the run saved no model; its status is {self.status}."
        return f"`{self.facts['command']}` saves no model. Use `train` or `compare`."


def find_run(text: str | Path, runs_dir: Path, with_model: bool = False) -> RunFolder:
    """A run that has ended, found as by `locate_run`."""
    folder = locate_run(text, runs_dir, with_model)
    if folder.status == "running":
        raise UserError("the run has not finished: it is still going, or was killed.", place=str(folder.path))
    return folder


def locate_run(text: str | Path, runs_dir: Path, with_model: bool = False) -> RunFolder:
    """The run at a path, or `latest`, or the one in `runs_dir` that has this name or this part of a name."""
    if text == "latest":
        return _latest(Path(runs_dir), with_model)
    for path in (Path(text).expanduser(), Path(runs_dir) / text):
        if (path / RECORD).is_file():
            return RunFolder(path)
    names = names_containing(str(text), Path(runs_dir))
    if len(names) > 1:
        raise UserError(
            f"{str(text)!r} is part of {len(names):,} runs' names: {listed(names)}. Give more of one."
        )
    if not names:
        shown = with_public_addresses(str(text))
        raise UserError(f"there is no run at {shown!r}. `mlexp runs list` shows those in {runs_dir}.")
    return RunFolder(Path(runs_dir) / names[0])


def names_containing(part: str, runs_dir: Path) -> list[str]:
    """The names of the runs that hold this text, in upper or lower case. The newest come first."""
    names = sorted((record.parent.name for record in runs_dir.glob(f"*/{RECORD}")), reverse=True)
    return [name for name in names if part and part.casefold() in name.casefold()]


def list_runs(runs_dir: Path) -> list[RunFolder]:
    """Newest first. One that cannot be opened has its place by the age of its record."""

    def started(folder: RunFolder) -> float:
        try:
            return datetime.fromisoformat(folder.facts["started"]).timestamp()
        except KeyError, ValueError:
            return (folder.path / RECORD).stat().st_mtime

    folders = [RunFolder(record.parent) for record in runs_dir.glob(f"*/{RECORD}")]
    return sorted(folders, key=started, reverse=True)


def _latest(runs_dir: Path, with_model: bool) -> RunFolder:
    for folder in list_runs(runs_dir):
        # Where only some fits failed, the run went to its end and has the model of the best other candidate.
        if folder.has_results and (not with_model or (folder.status != "interrupted" and folder.model_parts)):
            return folder
    wanted = "finished run with a model" if with_model else "finished run"
    raise UserError(f"there is no {wanted} in {runs_dir}. Make one with `mlexp compare`, or give --runs-dir.")


def _new_directory(runs_dir: Path, name: str) -> Path:
    try:
        runs_dir.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            path = runs_dir / (name if attempt == 1 else f"{name}-{attempt}")
            try:
                path.mkdir()
            except FileExistsError:
                continue
            break
    except OSError as error:
        message = f"cannot write a run here ({error.strerror}). Choose another folder with --runs-dir."
        raise UserError(message, place=str(runs_dir)) from error
    return path


def _now() -> datetime:
    return datetime.now().astimezone()
