"""A run, as Python sees it."""

import html
import io
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlexp.errors import UserError
from mlexp.page import Page
from mlexp.report import REPORT
from mlexp.report.terminal import Screen
from mlexp.runs.files import read_json
from mlexp.runs.folder import METRICS, RECORD, RunFolder, find_run

if TYPE_CHECKING:
    import pandas as pd

    from mlexp.runs.predicting import PredictOptions
    from mlexp.runs.reasons.background import Background


class Run:
    """A run folder. Everything is read from it on first use."""

    def __init__(self, folder: RunFolder, part: str = "") -> None:
        self.folder, self.part = folder, part
        self.path = folder.path / part

    @property
    def status(self) -> str:
        """`finished`, `failed` (some fit did) or `interrupted`."""
        return self.folder.status

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of `metrics.json`."""
        return read_json(self.path / METRICS)

    @cached_property
    def page(self) -> Page:
        from mlexp.runs.pages import read_page

        return read_page(self.path)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The table behind each CSV file and figure, by name, with exact values."""
        return {table.name: table.frame for table in self.page.tables}

    @property
    def datasets(self) -> dict[str, Run]:
        """With several data sets, the results of each."""
        return {name: Run(self.folder, name) for name in self.page.parts}

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction."""
        from mlexp.runs.frames import read_frame

        if not (path := self.path / "predictions.parquet").is_file():
            hint = " Each of `datasets` has its own." if self.page.parts else ""
            raise UserError(f"the run has no predictions.{hint}", place=str(self.path))
        return read_frame(path)

    @cached_property
    def saved_model(self) -> tuple[Any, dict[str, Any]]:
        """The pipeline and its manifest. Loading a model runs code: only do so for runs that you trust."""
        from mlexp.runs.opening import open_model

        # No option silences this screen: it speaks only if the model has to be refitted.
        return open_model(self.folder, self.part, Screen(results=False))

    @property
    def model(self) -> Any:
        """The fitted scikit-learn pipeline. It takes raw frames, as `predict` does."""
        return self.saved_model[0]

    def predict(
        self,
        frame: pd.DataFrame | str | Path,
        top: int | None = None,
        labels_only: bool = False,
        *,
        interval: float | None = None,
        explain: int | None = None,
        least_sure: int | None = None,
    ) -> pd.DataFrame:
        """What `mlexp predict` gives for these raw rows.

        Args:
            frame: The rows, or the path of a file of them.
            top: List this many likeliest classes of each row, in place of all the probabilities.
            labels_only: Give only the ids and the prediction, under the target's name.
            interval: A share such as 0.9. Adds `low` and `high` for a number, and `prediction_set` for
                classes, which hold the truth for that share of new rows.
            explain: Adds `reason_1`, `reason_1_effect` and so on: this many raw columns or words that moved
                each prediction most.
            least_sure: Give only this many rows, the least sure first, with their raw values.

        Returns:
            A row for each row of `frame`, or for each of the least sure, under that row's index.
        """
        import pandas as pd

        from mlexp.runs.predicting import PredictOptions, Predictor
        from mlexp.runs.saved_model import SavedModel

        options = PredictOptions(
            top=top, labels_only=labels_only, interval=interval, explain=explain, least_sure=least_sure
        )
        predictor = Predictor(SavedModel(*self.saved_model), self.path, frame, options, self.background)
        table = predictor.table()
        for note in (*predictor.warnings, *self.interval_caveats(options), *predictor.finding_notes()):
            Screen(results=False).note(note)
        if not isinstance(frame, pd.DataFrame) or len(frame) != predictor.batches.rows:
            return table
        return table.set_axis(frame.index[table["row"] - 1] if least_sure else frame.index)

    def background(self) -> Background | None:
        """The summary of the training rows that `explain` compares with.

        For a run that stored none, it is made from the training file, if that is still as it was.
        """
        from mlexp.runs.reasons.background import Background

        if stored := Background.read(self.path):
            return stored
        records = [file for file in self.folder.facts.get("data", []) if file["part"] == "train"]
        paths = [file.get("copy", file["path"]) for file in records]
        are_there = all(path.startswith("sklearn:") or Path(path).exists() for path in paths)
        if self.part or not paths or not are_there:
            return None
        try:
            dataset = self.model[0].read(paths)
        except UserError:  # the file has changed beyond reading, which the caller reports as its absence
            return None
        if not {file["sha256"] for file in records} <= {file["sha256"] for file in dataset.files}:
            return None
        return Background.of(dataset, self.saved_model[1]["columns"])

    def interval_caveats(self, options: PredictOptions) -> list[str]:
        """Why intervals from this run may cover less than they promise."""
        from mlexp.registry.schemes import SCHEMES
        from mlexp.runs.frames import stored_scheme

        if not options.interval:
            return []
        scheme = stored_scheme(self.path)
        if scheme not in SCHEMES or not SCHEMES[scheme].ordered_in_time:
            return []
        return ["Intervals assume that new rows are like the held-out ones. Over time, they may cover less."]

    def __str__(self) -> str:
        """The leaderboard, or else the most important table, with the findings and the answer."""
        if not self.folder.has_results:
            return repr(self)
        screen = Screen(file=(text := io.StringIO()))
        screen.tables([table for table in self.page.tables if table.terminal_rows][:1])
        screen.conclusion(self.page.findings, self.page.answer)
        screen.saved(self.path)
        return text.getvalue().strip("\n")

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        report = html.escape((self.path / REPORT).read_text(encoding="utf-8"))
        style = "width: 100%; height: 44em; border: 1px solid #d8dde3; border-radius: 6px"
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{report}"></iframe>'


def load_run(path: str | Path, runs_dir: str | Path = "runs", with_model: bool = False) -> Run:
    """The run in a folder, or `latest`. The subfolder of one data set gives that data set's results."""
    place = Path(path).expanduser()
    if path != "latest" and (place / METRICS).is_file() and not (place / RECORD).is_file():
        return Run(find_run(place.resolve().parent, Path(runs_dir)), place.resolve().name)
    return Run(find_run(path, Path(runs_dir), with_model))
