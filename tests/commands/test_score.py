"""`score` against scikit-learn and sacrebleu, and on files that must not be scored in silence."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import mlexp
from mlexp.commands.runs.verify import verify_run
from mlexp.runs.options import Options

pytestmark = pytest.mark.usefixtures("undrawn", "in_tmp_path")

ROWS = 60
RANDOM = np.random.default_rng(0)
CLASSES = np.array(["bird", "cat", "dog"])
GOLD = pd.DataFrame({"id": RANDOM.permutation(ROWS) + 100, "label": RANDOM.choice(CLASSES, ROWS)})
GUESS = GOLD.assign(label=GOLD["label"].where(RANDOM.random(ROWS) < 0.7, "cat"))
ACCURACY = metrics.accuracy_score(GOLD["label"], GUESS["label"])


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scored(gold, target="label", options=None, **files):
    """The run of these frames as CSV files, and of these strings as text files."""
    paths = []
    for name, content in {"gold": gold, **files}.items():
        paths.append(f"{name}.txt" if isinstance(content, str) else f"{name}.csv")
        with open(paths[-1], "w") as file:  # noqa: PTH123
            file.write(content if isinstance(content, str) else content.to_csv(index=False))
    return mlexp.score(*paths, target=target, jobs=1, quiet=True, **(options or {}))


def means(run, metric):
    return {one["name"]: one["scores"][metric]["mean"] for one in run.metrics["candidates"]}


def test_classes_equal_scikit_learn_in_any_order_and_layout():
    wrong = GOLD.assign(label=GOLD["label"].map({"bird": "cat", "cat": "dog", "dog": "bird"}))
    shuffled = GUESS.sample(frac=1, random_state=1)
    same = {
        "baseline": GUESS,
        "shuffled": shuffled,
        "renamed": shuffled.set_axis(["ID", "my_guess"], axis="columns"),
        "other_id": shuffled.set_axis(["example_id", "prediction"], axis="columns"),
        "with_truth": GOLD.assign(guess=GUESS["label"]).sample(frac=1, random_state=2),
        "by_position": GUESS[["label"]],
        "lines": "\n".join(GUESS["label"]),
        "no_header": shuffled.to_csv(index=False, header=False, sep="\t"),
    }
    run = scored(GOLD, wrong=wrong, **same)
    names = ["baseline.csv" if name == "baseline" else name for name in same]
    assert means(run, "accuracy") == pytest.approx(dict.fromkeys(names, ACCURACY) | {"wrong": 0})
    expected = metrics.f1_score(GOLD["label"], GUESS["label"], average="macro")
    assert means(run, "f1_macro")["shuffled"] == pytest.approx(expected)
    assert run.metrics["baseline"]["scores"]["accuracy"]["mean"] == GOLD["label"].value_counts().max() / ROWS
    assert {comparison["test"] for comparison in run.metrics["comparisons"]} == {"mcnemar"}
    assert {"mistakes", "confusion_matrix"} <= run.tables.keys()
    assert verify_run(str(run.path), Options(jobs=1))["numbers"]["match"]
    assert means(mlexp.compare(run, jobs=1), "accuracy") == means(run, "accuracy")


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (GUESS.iloc[2:], "2 ids are missing"),
        (pd.concat([GUESS, GUESS.iloc[:1]]), "1 id is repeated"),
        (pd.concat([GUESS, GUESS.iloc[:1].assign(id=7)]), r"1 id is not in the gold file \(7\)"),
        (GUESS[["label"]].iloc[1:], "it has 59 rows, and the gold file has 60"),
        (GUESS.assign(label=GUESS["label"].str[0]), "labels are not in the gold file"),
        (GUESS.assign(label=GUESS["label"].mask(GUESS.index == 3)), "blank in 1 of 60 rows"),
        (GUESS[["id"]].assign(first="cat", second="dog"), "--column"),
        (GUESS[["id"]].assign(bird=0.5, cat=0.5, dog=0.5), "not probabilities"),
    ],
)
def test_a_faulty_file_is_named_and_not_scored(frame, message):
    with pytest.raises(mlexp.UserError, match=f"faulty.csv.*{message}"):
        scored(GOLD, faulty=frame)


def test_a_faulty_file_does_not_stop_the_others():
    run = scored(GOLD, faulty=GUESS.iloc[1:], sound=GUESS)
    assert run.status == "failed"
    assert means(run, "accuracy") == {"sound": pytest.approx(ACCURACY), "faulty": None}
    assert "faulty.csv" in str(run)
    assert run.metrics["findings"][0]["code"] == "not-scored"


def test_rows_out_of_order_are_refused_where_there_is_no_id():
    gold = GOLD[["label"]].assign(size=np.arange(ROWS) % 7)
    with pytest.raises(mlexp.UserError, match="not in the order of the gold file"):
        scored(gold, shuffled=gold.sample(frac=1, random_state=0))


def test_ids_that_the_gold_file_lacks_are_reported():
    other_ids = GUESS.assign(id=GUESS["id"] + 1000).rename(columns={"id": "row_id"})
    with pytest.raises(mlexp.UserError, match="60 ids are missing"):
        scored(GOLD, mine=other_ids)
    assert scored(GOLD[["label"]], mine=other_ids).metrics["findings"][-1]["code"] == "matched-by-position"


def test_the_predictions_show_whether_whole_numbers_are_classes():
    ratings, topics = GOLD.assign(label=np.arange(ROWS) % 5), GOLD.assign(label=np.arange(ROWS) % 20)
    run = scored(ratings, whole=ratings, fractions=ratings.assign(label=ratings["label"] + 0.25))
    assert means(run, "rmse") == {"whole": 0, "fractions": 0.25}
    assert means(scored(topics, mine=topics), "accuracy") == {"mine": 1}


def test_other_spellings_and_unknown_labels_are_reported():
    unsure = GUESS.assign(label=GUESS["label"].mask(GUESS.index < 5, "no idea"))
    run = scored(GOLD, upper=GUESS.assign(label=GUESS["label"].str.upper()), unsure=unsure)
    assert means(run, "accuracy")["upper"] == pytest.approx(ACCURACY)
    expected = metrics.f1_score(GOLD["label"], unsure["label"], average="macro")
    assert means(run, "f1_macro")["unsure"] == pytest.approx(expected)
    findings = {finding["code"]: finding["message"] for finding in run.metrics["findings"]}
    assert "upper.csv" in findings["respelled-labels"]
    assert "unsure.csv" in findings["unknown-labels"]


def test_probabilities_equal_scikit_learn():
    chances = np.random.default_rng(1).dirichlet([1, 1, 1], ROWS)
    bare = pd.DataFrame(chances, columns=CLASSES).assign(id=GOLD["id"])
    named = bare.rename(columns={name: f"probability_{name}" for name in CLASSES}).iloc[::-1, ::-1]
    run = scored(GOLD, bare=bare, named=named)
    expected = metrics.log_loss(GOLD["label"], chances)
    assert means(run, "log_loss") == pytest.approx({"bare": expected, "named": expected})

    gold = GOLD.assign(label=(GOLD["label"] == "cat").astype(int))
    share = chances[:, 0]
    both = gold.assign(label=(share >= 0.5).astype(int), probability=share)
    run = scored(gold, alone=gold.assign(label=share), both=both)
    expected = metrics.roc_auc_score(gold["label"], share)
    assert means(run, "roc_auc") == pytest.approx({"alone": expected, "both": expected})
    assert means(run, "f1")["alone"] == pytest.approx(metrics.f1_score(gold["label"], share >= 0.5))


def test_numbers_from_memory_equal_scikit_learn():
    random = np.random.default_rng(2)
    gold = pd.DataFrame({"price": random.normal(size=ROWS), "area": random.normal(size=ROWS)})
    y_pred = gold + random.normal(size=gold.shape)
    run = mlexp.score(gold, {"mine": y_pred["price"].to_numpy()}, target="price", jobs=1)
    assert means(run, "r2")["mine"] == pytest.approx(metrics.r2_score(gold["price"], y_pred["price"]))
    run = mlexp.score(gold, {"mine": y_pred}, target=["price", "area"], jobs=1)
    assert means(run, "mae")["mine"] == pytest.approx(metrics.mean_absolute_error(gold, y_pred))


def test_several_labels_equal_scikit_learn():
    y_true, y_pred = np.random.default_rng(3).integers(2, size=(2, ROWS, 3))
    expected = {"mine": metrics.f1_score(y_true, y_pred, average="micro")}
    gold, mine = (pd.DataFrame(y, columns=CLASSES) for y in (y_true, y_pred))
    assert means(scored(gold, list(CLASSES), mine=mine), "f1_micro") == pytest.approx(expected)
    gold, mine = (GOLD.assign(label=["|".join(CLASSES[row == 1]) for row in y]) for y in (y_true, y_pred))
    run = scored(gold, options={"set": "dataset.types.label=list"}, mine=mine)
    assert means(run, "f1_micro") == pytest.approx(expected)


def test_spans(tmp_path):
    def write(name, *sentences):
        lines = ["\n".join(f"w{i} {tag}" for i, tag in enumerate(tags.split())) for tags in sentences]
        (tmp_path / name).write_text("\n\n".join(lines))

    write("gold.conll", "B-PER I-PER O B-LOC", "B-LOC O", "O B-PER")
    write("mine.conll", "B-PER O O B-LOC", "B-LOC O", "O O")
    write("cut.conll", "B-PER I-PER O", "B-LOC O", "O O")
    run = mlexp.score("gold.conll", "mine.conll", "cut.conll", jobs=1)
    assert means(run, "span_f1")["mine"] == pytest.approx(2 * 2 / (4 + 3))
    assert means(run, "span_f1")["cut"] == pytest.approx(2 * 2 / (4 + 2))
    by_type = run.tables["per_span_type"].set_index("type")["f1"].to_dict()
    assert by_type == pytest.approx({"LOC": 2 / 3, "PER": 2 / 3})
    assert means(mlexp.compare(run, jobs=1), "span_f1") == means(run, "span_f1")


def test_tagged_files_are_aligned_by_their_words(tmp_path):
    random = np.random.default_rng(5)
    words = ['"', *(f"w{number}" for number in range(30))]
    gold = [[(random.choice(words), random.choice(CLASSES)) for _ in range(8)] for _ in range(25)]

    def write(name, sentences, line="{number}\t{word}\t_\t{tag}" + "\t_" * 6):
        blocks = [
            "\n".join(
                line.format(number=number, word=word, tag=tag) for number, (word, tag) in enumerate(one, 1)
            )
            for one in sentences
        ]
        (tmp_path / name).write_text("\n\n".join(blocks))
        return name

    files = [
        write("gold.conllu", gold),
        write("short.conllu", gold[:3] + gold[4:]),
        write("joined.conllu", [[("together", "cat"), *gold[0][2:]], *gold[1:]]),
        write("blank.conllu", [[(gold[0][0][0], "_"), *gold[0][1:]], *gold[1:]]),
        write("resplit.txt", [gold[0] + gold[1], *gold[2:]], "{word} {tag}"),
        write("columns.tsv", gold[1:], "{word}\t{tag}"),
        write("ten.conll", [[(word, tag.upper()) for word, tag in one] for one in gold]),
        write("other.conllu", gold[:5]),
    ]
    run = mlexp.score(*files, jobs=1, quiet=True)
    wrong = {"short": 8, "joined": 2, "blank": 1, "resplit": 0, "columns": 8, "ten": 0}
    expected = {name: 1 - count / 200 for name, count in wrong.items()}
    assert means(run, "accuracy") == pytest.approx(expected | {"other": None})
    y_true = [tag for sentence in gold for _, tag in sentence]
    expected_f1 = metrics.f1_score(y_true, ["", *y_true[1:]], labels=CLASSES, average="macro")
    assert means(run, "f1_macro")["blank"] == pytest.approx(expected_f1)
    reported = {(one["code"], one["message"].partition(".")[0]) for one in run.metrics["findings"]}
    assert {
        ("unmatched-words", "short"),
        ("unmatched-words", "joined"),
        ("empty-predictions", "blank"),
    } <= reported


def test_generated_text_equals_sacrebleu():
    sacrebleu = pytest.importorskip("sacrebleu")
    random = np.random.default_rng(4)
    words = np.array(["The", "cat,", "sat", '"on', "a", "mat.", "über", "12"])
    first, second, mine = ([" ".join(random.choice(words, 9)) for _ in range(30)] for _ in range(3))
    mine[4] = ""
    run = scored("\n".join(first) + "\n", None, mine="\n".join(mine) + "\n")
    assert means(run, "bleu")["mine"] == pytest.approx(sacrebleu.corpus_bleu(mine, [first]).score)
    assert means(run, "chrf")["mine"] == pytest.approx(sacrebleu.corpus_chrf(mine, [first]).score)
    assert "empty-predictions" in [finding["code"] for finding in run.metrics["findings"]]

    gold = pd.DataFrame({"id": range(30), "first": first, "second": second})
    run = scored(gold, ["first", "second"], mine=gold[["id"]].assign(output=mine).iloc[::-1])
    assert means(run, "bleu")["mine"] == pytest.approx(sacrebleu.corpus_bleu(mine, [first, second]).score)
    assert means(mlexp.compare(run, run.path, jobs=1), "chrf") == means(run, "chrf")


def test_short_texts_equal_sacrebleu():
    sacrebleu = pytest.importorskip("sacrebleu")
    gold = pd.DataFrame({"first": ["ab", "a cat sat", "x"], "second": ["b a", "the cat", "no"]})
    mine = ["abc d e", "cat", "yes"]
    run = scored(gold, list(gold), {"metric": ["chrf", "bleu"]}, mine=pd.DataFrame({"prediction": mine}))
    references = [list(gold["first"]), list(gold["second"])]
    assert means(run, "chrf")["mine"] == pytest.approx(sacrebleu.corpus_chrf(mine, references).score)
    assert means(run, "bleu")["mine"] == pytest.approx(sacrebleu.corpus_bleu(mine, references).score)
