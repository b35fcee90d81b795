"""The example configs, and the examples in the pages on configs, commands and Python, all run."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mlexp
from mlexp.cli.app import app
from mlexp.config.experiment import load_experiment

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture(autouse=True)
def _beside_the_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(ROOT / "data")


def blocks(page, language):
    found = re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )
    assert found
    return found


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_each_config_runs(path):
    text = path.read_text(encoding="utf-8")
    named = re.search(r"mlexp (analyze|train|crossval|compare)", text)
    verb = named[1] if named else "compare" if load_experiment(path).has_model else "analyze"
    try:
        run = getattr(mlexp, verb)(path, set="evaluation.learning_curve=false", jobs=1, quiet=True)
    except mlexp.UserError as error:
        if "type: embeddings" in text and re.search("pip install|Hugging Face", error.message):
            pytest.skip(str(error))
        raise
    assert run.status == "finished"
    assert run.tables


def test_the_config_of_the_manual():
    Path("study.yaml").write_text(blocks("config.md", "yaml")[0], encoding="utf-8")
    run = mlexp.compare("study.yaml", set="evaluation.learning_curve=false", jobs=1, quiet=True)
    assert [candidate["status"] for candidate in run.metrics["candidates"]] == ["ok"] * 4


def test_the_commands_of_the_manual():
    for line in blocks("commands.md", "sh")[0].splitlines():
        command, _, file = line.partition(" > ")
        result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        if file:
            Path(file).write_text(result.stdout, encoding="utf-8")


def test_the_python_of_the_manual():
    names = {}
    for block in blocks("python.md", "python"):
        exec(block, names)
    assert len(names["labels"]) == 5
    assert names["scores"].mean() > 0
