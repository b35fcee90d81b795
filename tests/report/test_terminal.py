import io
import sys
import threading
from dataclasses import replace

import pandas as pd
import pytest

from mlexp.page import Finding, Page
from mlexp.report import progress
from mlexp.report.cells import column_cells
from mlexp.report.terminal import Screen
from tests.report.examples import AWKWARD, leaderboard, table

METRICS = ("accuracy", "f1", "precision", "recall", "roc_auc")


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def printed(capsys):
    def lines(*tables):
        Screen().tables(tables)
        return [line.rstrip() for line in capsys.readouterr().out.splitlines()[1:]]

    return lines


def test_leaderboard(printed):
    assert printed(leaderboard()) == [
        "Leaderboard",
        "   candidate      f1    95% interval     sd  recall       p  seconds",
        "─" * 68,
        "*  forest      0.900  [0.870, 0.930]  0.045   0.500              1.2",
        "~  svm         0.800  [0.770, 0.830]  0.040   0.600   0.400      1.2",
        "   knn         0.700  [0.670, 0.730]  0.035   0.700  <0.001      1.2",
        "   mlp        failed                                             1.2",
        "   baseline    0.500  [0.470, 0.530]  0.025   0.900  <0.001      1.2",
        "* best   ~ not shown to differ",
        "mlp failed: ValueError: no memory",
    ]


def test_long_names_wrap_and_lesser_columns_give_way_by_name(printed):
    name = "random_forest, features.words.ngram_range=(1, 2), min_samples_leaf=3, " + "x" * 60
    lines = printed(leaderboard([name, "b", "c", "d", "baseline"], metrics=METRICS))
    assert max(map(len, lines)) <= 80
    end = lines[3].index("0.900")
    assert name.replace(" ", "") in "".join(line[3:end] for line in lines[3:]).replace(" ", "")
    assert "[0.870, 0.930]" in lines[3]
    assert all(metric in lines[1] or metric in lines[-1] for metric in METRICS)
    assert lines[-1].startswith("No room for")


def test_a_long_grid_keeps_its_top_and_the_baseline(printed):
    names = [*(f"model{number}" for number in range(40)), "baseline"]
    text = "\n".join(printed(leaderboard(names, ["best", *["worse"] * 39, "baseline"])))
    assert "model9 " in text and "model10" not in text and "baseline" in text
    assert "11 of 41 rows; all are in summary.csv." in text


def test_one_candidate_shows_every_metric(printed):
    lines = printed(leaderboard(["forest", "baseline"], ["best", "baseline"], METRICS))
    assert [line.split()[0] for line in lines[3:]] == list(METRICS)
    assert lines[3].split() == ["accuracy", "0.900", "[0.870,", "0.930]", "0.045", "0.500"]


def by_data_set(names, **scores):
    columns = {"dataset": ["breast-cancer-1"], "metric": "accuracy", **dict.fromkeys(names, 0.7), **scores}
    return table("by_dataset", None, {**columns, "baseline": 0.5, "best": names[0]}, terminal_rows=9)


def test_scores_by_data_set_wrap_their_headers_and_star_ties(printed):
    names = ["decision_tree", "knn", "naive_bayes", "svm", "logistic_regression"]
    title, above, header, _, row, key = printed(by_data_set(names, knn=0.6, svm=0.7 - 1e-12))
    assert (title, key) == ("By_dataset (accuracy)", "* best")
    assert above.split() == ["decision_", "naive_", "logistic_"]
    assert header.split()[2:] == ["tree", "knn", "bayes", "svm", "regression", "baseline"]
    assert row.split()[1:] == ["*0.700", "0.600", "*0.700", "*0.700", "*0.700", "0.500"]


def test_scores_by_data_set_go_on_in_blocks(printed):
    names = [f"candidate{number}" for number in range(10, 22)]
    lines = printed(by_data_set(names))
    assert max(map(len, lines)) <= 80
    headers = [line.split()[2:] for line in lines if line.startswith("data set")]
    assert [name for header in headers for name in header] == [*names, "baseline"]


def test_text_is_never_markup_or_a_control_code(capsys):
    texts = [*AWKWARD, ":smile:", "[/bold]"]
    hostile = "\x1b[2J\x9b\u202e"
    rows = replace(table("t", None, {texts[3]: [*texts, hostile]}, terminal_rows=9), title="[/x]" + hostile)
    screen = Screen()
    screen.page(Page("", [*texts, hostile], [Finding("code", hostile)], [rows]))
    screen.note("[/bold]" + hostile)
    out, err = capsys.readouterr()
    assert all(out.count(text) >= 2 for text in texts)
    assert err == "[/bold]\\x1b[2J\\x9b\\u202e\n"
    assert not set(out) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_stream_that_is_not_utf8(encoding, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    screen = Screen()
    screen.page(Page("", ["中 wins"], tables=[leaderboard(["中", "b", "c", "d", "baseline"])]))
    assert stream.buffer.getvalue().count(b"\\u4e2d") == 2
    screen.verbatim("中")
    assert stream.buffer.getvalue().endswith("中".encode())


def test_json_mode_leaves_standard_output_alone(capsys, tmp_path):
    screen = Screen(results=False)
    screen.page(Page("", ["An answer."], tables=[leaderboard()]))
    screen.saved(tmp_path)
    screen.note("A note.")
    Screen(quiet=True).note("Silence.")
    assert capsys.readouterr() == ("", "A note.\n")


def test_progress_in_a_log_is_an_occasional_line_across_phases(capsys, monkeypatch):
    now = 0
    monkeypatch.setattr(progress.time, "monotonic", lambda: now)
    screen = Screen()
    for phase in ("Fitting", "Tuning", "Refitting"):
        with screen.progress(phase) as update:
            for done in range(1, 8):
                now += 1
                update(done, 7)
    now += 9
    with screen.progress("Explaining"):
        pass
    assert capsys.readouterr().err.splitlines() == [
        "Tuning: 3 of 7, about 0:00:04 left",
        "Refitting: 6 of 7, about 0:00:01 left",
        "Explaining",
    ]


def test_progress_on_a_terminal_is_a_bar_without_a_thread(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    threads = threading.active_count()
    with Screen().progress("Fitting [/x]") as update:
        update(3, 10)
        assert threading.active_count() == threads
    err = capsys.readouterr().err
    assert "Fitting [/x]" in err and "3/10" in err


@pytest.mark.parametrize(
    ("name", "values", "texts"),
    [
        ("score", [0.81234, 0.5, None], ["0.812", "0.500", ""]),
        ("rmse", [28123.456, 79000.1], ["28,123", "79,000"]),
        ("mean", [29.699, 0.383, 180921.2], ["29.7", "0.383", "180,921"]),
        ("weight", [1.5e-9, -2e-9], ["1.5e-09", "-2e-09"]),
        ("gain", [0.0698, 0.015, 0.0019], ["0.070", "0.015", "0.002"]),
        ("gain", [0.0698, 0.015, 0.0003], ["0.0698", "0.0150", "0.0003"]),
        ("row", [1200, 3], ["1200", "3"]),
        ("rows", [1200, 3], ["1,200", "3"]),
        ("p", [1e-9, 0.04], ["<0.001", "0.040"]),
        ("t", [float("inf"), 1.5], ["inf", "1.5"]),
    ],
)
def test_numbers(name, values, texts):
    assert column_cells(name, pd.Series(values)) == texts
