"""Reasons and exports for a model that reads an image or a sound beside a number."""

import pickletools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mlexp
from mlexp.runs.handover.export import export
from tests.media_files import write_images, write_sounds

pytestmark = pytest.mark.usefixtures("undrawn")
KINDS = {"pixels": (write_images, "pillow"), "spectrum": (write_sounds, "soundfile")}


@pytest.fixture(scope="module", params=KINDS)
def trained(request, tmp_path_factory, undrawn):
    """A run, its table, and the library that decodes its files."""
    folder, (write, library) = tmp_path_factory.mktemp("media"), KINDS[request.param]
    files = sorted(write(folder).glob("*/*"))
    rows = {
        "file": [path.relative_to(folder).as_posix() for path in files],
        "noise": np.random.default_rng(0).normal(size=len(files)),
        "label": [path.parent.name for path in files],
    }
    pd.DataFrame(rows).to_csv(folder / "rows.csv", index=False)
    config = {
        "dataset": {"path": str(folder / "rows.csv"), "target": "label"},
        "features": {"file": {"type": request.param}, "noise": {"type": "numeric", "columns": ["noise"]}},
        "model": "logistic_regression",
    }
    return mlexp.train(config, runs_dir=folder / "runs", jobs=1, quiet=True), folder / "rows.csv", library


def test_the_file_is_the_reason_and_the_effects_add_up(trained):
    run, rows, _ = trained
    table = run.predict(rows, explain=2)
    assert set(table["reason_1"]) == {"file"}
    probability = table.filter(like="probability_").max(axis=1)
    total = table[["base_value", "reason_1_effect", "reason_2_effect", "other_effects"]].sum(axis=1)
    np.testing.assert_allclose(total, np.log(probability / (1 - probability)), atol=1e-3)


def test_the_export_reads_the_files(trained, tmp_path):
    run, rows, library = trained
    export(run, tmp_path / "out")
    command = [sys.executable, "-I", "out/predict.py", rows, "found.parquet", "--explain", "1"]
    subprocess.run(command, cwd=tmp_path, check=True)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "found.parquet"), run.predict(rows, explain=1))
    assert f"{library}==" in (tmp_path / "out/requirements.txt").read_text().lower()
    # A path in the model would not load on another operating system.
    pickled = pickletools.genops((tmp_path / "out/model/model.joblib").read_bytes())
    assert not [value for _, value, _ in pickled if isinstance(value, str) and value.startswith("pathlib")]
