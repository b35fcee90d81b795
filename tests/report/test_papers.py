import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from mlexp.report.papers import latex, markdown
from tests.report.examples import AWKWARD, confusion, leaderboard, table

HOSTILE = [*AWKWARD, r"\input{x} #1 ~^", "*a* _b_ `c`", "[a](b) | &amp;", "--x", 'it\'s "so"']


def compiled(folder, *tables):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    body = "".join(map(latex, tables))
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-1500:]
    return (folder / "paper.log").read_text(errors="replace")


def test_latex_marks_the_winner_and_the_ties():
    lines = [
        " ".join(line.split()) for line in latex(leaderboard(["a_1", "b", "c", "d", "baseline"])).splitlines()
    ]
    assert lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")] == [
        r"candidate & f1 & 95\% interval & recall & p \\",
        r"\midrule",
        r"\textbf{a\_1} & \textbf{0.900} & {[}0.870, 0.930] & 0.500 & \\",
        r"b$^\dagger$ & 0.800 & {[}0.770, 0.830] & 0.600 & 0.400 \\",
        r"c & 0.700 & {[}0.670, 0.730] & 0.700 & \textless{}0.001 \\",
        r"d & failed & & & \\",
        r"\midrule",
        r"baseline & 0.500 & {[}0.470, 0.530] & 0.900 & \textless{}0.001 \\",
    ]


def test_headers_are_words_but_names_stay():
    ablation = table("ablation", None, {"left_out": ["a"], "p_adjusted": [0.5]})
    assert "left out & adjusted p" in latex(ablation)
    assert "left out | adjusted p" in markdown(ablation)
    assert markdown(confusion(["not_spam", "b"])).count("not_spam") == 2


def test_every_best_score_of_a_data_set_is_bold():
    scores = {"dataset": ["iris"], "metric": "f1", "a_1": 0.9, "b": 0.9, "baseline": 0.3, "best": "a_1"}
    text = " ".join(latex(table("by_dataset", None, scores)).split())
    assert r"(f1)" in text and r"data set & a\_1 & b & baseline" in text
    assert r"iris & \textbf{0.900} & \textbf{0.900} & 0.300" in text


def test_latex_compiles_whatever_the_text(tmp_path):
    every_letter = ["".join(map(chr, range(start, start + 16))) for start in range(0, 0x190, 16)]
    texts = [*HOSTILE, *every_letter, "中文 हिन्दी α 😀 e\u0301 ≤ … ’"]
    rows = table("t", None, {"a_b %": texts, "n": -1.5}, caption="50% of 中 & more")
    assert "Missing character" not in compiled(tmp_path, leaderboard(AWKWARD), rows)


def test_the_default_leaderboard_fits_an_article(tmp_path):
    names = ["logistic_regression", "b", "c", "d", "baseline"]
    board = leaderboard(names, metrics=("accuracy", "f1", "precision", "recall", "roc_auc"))
    assert "Overfull" not in compiled(tmp_path, board)


def test_markdown_renders_as_written():
    tokens = MarkdownIt().enable("table").parse(markdown(table("t", None, {"name": HOSTILE, "n": 1})))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    assert ["".join(child.content for child in children) for children in inline[2:-1:2]] == HOSTILE


def test_markdown_marks_the_winner_and_the_ties():
    page = (
        MarkdownIt().enable("table").render(markdown(leaderboard(["linear_svm", "b", "c", "d", "baseline"])))
    )
    assert "<strong>linear_svm</strong>" in page and "<strong>0.900</strong>" in page
    assert page.count("<strong>") == 2
    assert "b †" in page and "† marks candidates that are not shown to differ" in page
