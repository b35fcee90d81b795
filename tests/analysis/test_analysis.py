import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mlexp.analysis import analysis_page, rules
from mlexp.config.experiment import load_experiment
from mlexp.data.load import load
from mlexp.errors import UserError
from mlexp.runs.files import jsonable


def analysed(path, analysis=None, **dataset):
    path = path if isinstance(path, pd.DataFrame) else str(path)
    experiment = load_experiment({"dataset": {"path": path, **dataset}, "analysis": analysis or {}})
    [config] = experiment.datasets().values()
    return analysis_page(load(config), experiment.analysis)


def by(key, records):
    return {record[key]: record for record in records}


def tables(page):
    return {table.name: table for table in page.tables}


@pytest.fixture(scope="module")
def movielens(reference_data):
    """Reads the course's table once, and analyses the few columns that its figures are about."""
    path = reference_data / "movielens-mov" / "mov.development.csv.gz"
    columns = ["movie", "user", "rating", "gender", "imdb_rating"]
    frame = pd.read_csv(path, sep="\t", encoding="latin-1", usecols=columns)
    return lambda analysis, **dataset: analysed(frame, analysis, target="rating", **dataset).summary, frame


def test_the_figures_of_the_movielens_course(movielens):
    analyse, frame = movielens
    found = analyse({"by": ["user", "movie"], "pairs": [["gender", "rating"]], "correlate": [1, 655]})
    users, movies, columns = found["by"]["user"], found["by"]["movie"], by("name", found["columns"])
    assert (found["rows"], movies["keys"], users["keys"]) == (100_000, 1682, 943)
    assert columns["gender"]["frequencies"] == {"F": 25_740, "M": 74_260}
    assert (round(found["pairs"][0]["chi2"], 4), found["pairs"][0]["df"]) == (209.1421, 4)
    counts = by("name", users["columns"])["count"]
    figures = [round(counts[key], 2) for key in ("min", "q1", "median", "mean", "q3", "max", "sd")]
    assert figures == [20, 33, 65, 106.04, 148, 737, 100.93]
    outliers = {each["key"]: each["value"] for each in movies["outliers"] if each["column"] == "sd"}
    assert (round(outliers["247"], 6), outliers["314"]) == (1.788854, 0)
    assert (columns["imdb_rating"]["distinct"], round(columns["imdb_rating"]["ks_d"], 4)) == (69, 0.0645)
    assert found["matrix"]["density"] == 100_000 / (943 * 1682)
    matrix = frame.pivot_table("rating", "movie", "user")
    assert found["correlations"][0]["pearson"] == pytest.approx(matrix[1].corr(matrix[655]))


def test_the_figures_of_one_movie_and_of_one_user(movielens):
    analyse, _ = movielens
    [pair] = analyse({"pairs": [["gender", "rating"]]}, where={"movie": 50})["pairs"]
    assert [list(row.values()) for row in pair["table"]] == [
        ["F", 3, 4, 23, 44, 77, 151],
        ["M", 6, 12, 34, 132, 248, 432],
        ["(all)", 9, 16, 57, 176, 325, 583],
    ]
    [pair] = analyse({"pairs": [["imdb_rating", "rating"]]}, where={"user": 655})["pairs"]
    assert round(pair["pearson"], 2) == 0.37


def test_information_gain_on_the_weather(reference_data):
    found = analysed(reference_data / "weka" / "weather.nominal.arff").summary["associations"]
    gains = {each["column"]: round(each["information_gain"], 3) for each in found}
    assert gains == {"outlook": 0.247, "humidity": 0.152, "windy": 0.048, "temperature": 0.029}


def test_the_rules_of_the_groceries(reference_data):
    found = analysed(reference_data / "groceries" / "groceries.csv", format="baskets").summary["rules"]
    assert len(found) == 15
    top = found[0]["antecedent"], found[0]["consequent"], round(found[0]["lift"], 4)
    assert top == (("citrus fruit", "root vegetables"), "other vegetables", 3.0296)


def test_the_supermarket_works_as_it_is(reference_data):
    path = reference_data / "supermarket" / "supermarket.arff.gz"
    page = analysed(path)
    rule = page.summary["rules"][0]
    items = [column["name"] for column in page.summary["columns"]]
    frame = pd.read_csv(path, names=items, comment="@", na_values="?", dtype=str)
    frame["total=high"] = frame["total"].where(frame["total"] == "high")
    holders = frame[frame[list(rule["antecedent"])].notna().all(axis=1)]
    assert rule["confidence"] == pytest.approx(holders[rule["consequent"]].notna().mean())
    assert rule["count"] == holders[rule["consequent"]].count()
    assert "many-missing" not in [finding.code for finding in page.findings]


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 3)), columns=["x", "z", "noise"])
    frame["y"] = np.where(frame["x"] + 0.5 * random.normal(size=200) > 0, "yes", "no")
    frame["colour"] = random.choice(["red", "green", "blue"], 200)
    frame["stars"] = random.integers(1, 6, 200)
    frame["z"] = frame["x"] + frame["z"] / 10
    return frame


def test_a_support_that_would_exhaust_memory_is_refused_with_one_that_works(table, monkeypatch):
    monkeypatch.setattr(rules, "MOST_SETS", 20)
    with pytest.raises(UserError, match="exhaust memory") as refusal:
        analysed(table, {"rules": {"min_support": 0.001}})
    advice = float(refusal.value.message.split("Use ")[1].split()[0])
    found = analysed(table, {"rules": {"min_support": advice, "min_confidence": 0}}).summary["rules"]
    assert found
    assert min(rule["support"] for rule in found) >= advice


def test_features_are_ranked_and_redundancy_is_found(table):
    found = analysed(table, target="y").summary
    assert {each["column"] for each in found["associations"][:2]} == {"x", "z"}
    assert [each["p_adjusted"] < 0.05 for each in found["associations"]] == [True] * 2 + [False] * 3
    assert {found["redundant_pairs"][0]["a"], found["redundant_pairs"][0]["b"]} == {"x", "z"}
    assert by("column", found["variance_inflation"])["x"]["vif"] > 50
    assert {"chi2", "eta_squared"} <= set(by("column", found["associations"])["stars"])


def test_a_missing_category_is_a_level_in_every_statistic_but_a_missing_target_is_not(table):
    table["colour"] = table["colour"].where(table["x"] > 0)
    table.loc[:9, "y"] = None
    found = by("column", analysed(table, target="y").summary["associations"])["colour"]
    counts = pd.crosstab(table["colour"].fillna("(missing)"), table["y"])
    assert (found["rows"], found["chi2"]) == (190, pytest.approx(stats.chi2_contingency(counts).statistic))
    assert found["table"]["(missing)"]["no"] == counts.loc["(missing)", "no"]


def test_outliers_are_listed_with_their_rows(table):
    table.loc[[7, 3], "noise"] = [50, -20]
    page = analysed(table)
    assert by("name", page.summary["columns"])["noise"]["outlier_rows"][:2] == [7, 3]
    assert ["noise", 7, 50] in tables(page)["outliers"].frame.to_numpy().tolist()


def test_a_text_ranks_by_its_words_and_noise_does_not(table):
    random = np.random.default_rng(1)
    chatter = [" ".join(f"w{number}" for number in random.integers(300, size=12)) for _ in range(400)]
    telling = pd.Series(chatter[:200]) + table["y"].map({"yes": " fine", "no": " awful"}) * 3
    found = analysed(table.assign(review=telling, chatter=chatter[200:]), target="y").summary
    ranked = by("column", found["associations"])
    assert ranked["review (words)"]["strength"] > 0.9
    assert ranked["chatter (words)"]["p_adjusted"] > 0.05
    assert by("term", found["terms"])["awful"]["class"] == "no"


def test_keys_are_filtered_by_their_count(table):
    fewest = int(table["colour"].value_counts().iloc[1])
    found = analysed(table, {"by": "colour", "min_count": fewest}, target="x").summary["by"]["colour"]
    expected = table.groupby("colour")["x"].agg(["count", "mean", "std"]).nlargest(2, "count")
    assert [list(row.values())[1:] for row in found["table"]] == pytest.approx(expected.to_numpy())


def test_training_against_the_test_file(table):
    test = table[:100].assign(colour=["red"] * 75 + ["pink"] * 25)
    found = analysed(table, target="y", test=test).summary
    counts = [
        each["colour"].value_counts().reindex(["red", "green", "blue", "pink"]) for each in (test, table)
    ]
    divergence = stats.entropy(*(each.fillna(0) + 0.5 for each in counts), base=2)
    assert (found["shift"][0]["column"], found["shift"][0]["kl_divergence"]) == (
        "colour",
        pytest.approx(divergence),
    )
    assert [(each["commonest"], each["share"]) for each in found["unseen"]] == [("pink", 0.25)]
    assert found["shared_rows"] == {"test": (table["colour"][:75] == "red").sum()}


def test_wide_data_says_what_is_not_drawn_and_long_data_that_it_is_sampled():
    random = np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(size=(30, 150))).add_prefix("x")
    page = analysed(wide.assign(y=wide["x149"] + wide["x3"] / 5), target="y")
    assert (len(page.summary["columns"]), len(page.summary["associations"])) == (151, 150)
    assert tables(page)["histograms"].frame["column"].unique()[:2].tolist() == ["y", "x149"]
    assert "9 of 151" in tables(page)["histograms"].caption
    long = pd.DataFrame(random.normal(size=(5000, 2)), columns=["x", "y"])
    page = analysed(long, target="y")
    assert "2,000 of 5,000" in tables(page)["strongest_1_scatter"].caption
    assert page.summary["associations"][0]["pearson"] == pytest.approx(long["x"].corr(long["y"]))


def test_tsne_on_request(table):
    projection = tables(analysed(table[:30], {"projection": "tsne"}, target="y"))["projection"]
    assert (projection.chart.x_label, projection.chart.series, len(projection.frame)) == ("t-SNE 1", "y", 30)


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        ({"by": "color"}, "Did you mean 'colour'"),
        ({"by": "colour", "min_count": 500}, "no colour has 500 rows"),
        ({"pairs": [["x", "x"]]}, "paired with itself"),
        ({"correlate": ["red", "blue"]}, "needs two keys"),
        ({"by": ["colour", "stars"], "correlate": ["red", "bleu"]}, "Did you mean 'blue'"),
    ],
)
def test_mistakes_in_the_settings_are_named(table, analysis, message):
    with pytest.raises(UserError, match=message):
        analysed(table, analysis, target="x")


CELLS = {
    "number": [0.5, 1.25, -3.0, 1e6, None],
    "stars": [1, 2, 3, None],
    "level": ["(all)", "inf", "column", None],
    "text": ["the cat sat", "a dog ran off", "!", None],
    "date": [pd.Timestamp("2020-01-01"), pd.Timestamp("2021-06-01"), None],
    "list": [["a", "b"], ["b"], []],
}
TYPES = {
    "number": "number",
    "stars": "number",
    "level": "category",
    "text": "text",
    "date": "date",
    "list": "list",
}


@st.composite
def awkward_tables(draw):
    rows, columns = draw(st.integers(1, 12)), {}
    for name, cells in CELLS.items():
        pool = draw(st.lists(st.sampled_from(cells), min_size=1, max_size=5))
        columns[name] = [pool[row % len(pool)] for row in range(rows)]
    return pd.DataFrame(columns).assign(
        y=[("no", "yes")[row % 2] for row in range(rows)], amount=np.arange(rows) / 3
    )


@settings(derandomize=True, deadline=None, max_examples=30)
@given(awkward_tables(), st.sampled_from([[], ["y"], ["amount"]]))
def test_constant_empty_and_one_row_columns_of_every_type(frame, target):
    page = analysed(frame, types=TYPES, target=target if len(frame) > 1 else [], test=frame[::2])
    columns = by("name", json.loads(json.dumps(jsonable(page.summary), allow_nan=False))["columns"])
    for name in ("number", "stars", "level", "text", "date"):
        assert columns[name]["missing"] == frame[name].isna().sum()
        assert columns[name]["distinct"] == frame[name].nunique()
    assert len(tables(page)) == len(page.tables)


def test_answers_on_a_scale_are_correlated_by_their_order():
    scale = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree", "n/a"])
    random = np.random.default_rng(0)
    x = random.integers(0, 6, 120)
    y = np.clip(4 - x + random.integers(-1, 2, 120), 0, 4)
    (found,) = analysed(pd.DataFrame({"x": scale[x], "y": scale[y]}), target="y").summary["associations"]
    expected = stats.spearmanr(x[x < 5], y[x < 5])
    assert (found["test"], found["rows"]) == ("spearman", np.count_nonzero(x < 5))
    assert (found["spearman"], found["p"]) == pytest.approx(tuple(expected))


def test_each_option_of_a_short_list_is_ranked_on_its_own():
    random = np.random.default_rng(0)
    ticked = random.random((100, 3)) < 0.5
    y = 2 * ticked[:, 1] + random.normal(size=100)
    used = [np.array(["Library", "Gym", "Canteen"])[row].tolist() for row in ticked]
    first, *_ = analysed(pd.DataFrame({"used": used, "y": y}), target="y").summary["associations"]
    assert first["column"] == "used=Gym"
    assert first["p"] == pytest.approx(stats.kruskal(y[ticked[:, 1]], y[~ticked[:, 1]]).pvalue)
