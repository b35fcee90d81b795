import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mlexp

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_frame_and_an_estimator_score_as_in_scikit_learn(capsys):
    wine = load_wine(as_frame=True)
    settings = {"features": "numeric", "evaluation.folds": 3, "evaluation.learning_curve": False}
    run = mlexp.crossval(wine.frame, target="target", model=SVC(C=0.1), set=settings, jobs=1, quiet=True)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    expected = cross_val_score(make_pipeline(StandardScaler(), SVC(C=0.1)), wine.data, wine.target, cv=folds)
    assert isinstance(run, mlexp.Run)
    assert run.metrics["candidates"][0]["scores"]["accuracy"]["mean"] == pytest.approx(expected.mean())
    assert mlexp.load_run("latest").metrics == run.metrics
    assert f"{expected.mean():.3f}" in str(run).partition("95% interval")[2]
    assert run.page.answer[0] in str(run)
    assert capsys.readouterr() == ("", "")

    pipeline = mlexp.pipeline(wine.frame, target="target", model=SVC(C=0.1), set=settings)
    assert cross_val_score(pipeline, wine.data, wine.target, cv=folds) == pytest.approx(expected)


def test_ctrl_c_while_figures_are_drawn(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("mlexp.runs.publish.write_figures", interrupt)
    with pytest.raises(KeyboardInterrupt):
        mlexp.analyze("sklearn:iris", quiet=True)
    assert mlexp.load_run("latest").status == "interrupted"


def test_a_misspelt_argument_is_not_ignored():
    with pytest.raises(TypeError, match="Did you mean 'model'"):
        mlexp.compare("sklearn:iris", models=["svm"])


def test_ignore_adds_to_the_columns_that_the_config_ignores():
    config = {"dataset": {"path": "sklearn:wine", "ignore": "alcohol"}, "evaluation": {"folds": 2}}
    run = mlexp.train(config, ignore=["*phenols", "hue"], model="naive_bayes", jobs=1, quiet=True)
    ignored = {"alcohol", "total_phenols", "nonflavanoid_phenols", "hue"}
    wine = load_wine(as_frame=True).data
    assert len(run.predict(wine.drop(columns=list(ignored)))) == len(wine)
