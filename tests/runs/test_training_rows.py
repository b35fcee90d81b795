"""Scores on the training rows come with a caution, and scores on other rows do not."""

import pytest

import mlexp
from mlexp.commands.predict import predict_command
from mlexp.report.terminal import Screen
from mlexp.runs.predicting import PredictOptions
from tests.tables import houses

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.mark.parametrize(("seed", "is_cautioned"), [(0, True), (1, False)])
def test_training_rows_are_known_in_another_order(tmp_path, capsys, seed, is_cautioned):
    houses().to_csv(tmp_path / "train.csv", index=False)
    mlexp.train(tmp_path / "train.csv", target="price", model="ridge", runs_dir=tmp_path / "runs", quiet=True)
    houses(seed=seed)[::-1].to_csv(new := tmp_path / "new.csv", index=False)
    predict_command("latest", str(new), tmp_path / "out.csv", PredictOptions(), tmp_path / "runs", Screen())
    assert ("flatter" in capsys.readouterr().err) == is_cautioned
