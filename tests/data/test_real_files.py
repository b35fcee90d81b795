"""The sizes and missing counts are those that each set's source publishes."""

import pytest

from mlexp.config.schema import DatasetConfig, Join
from mlexp.data.load import load
from mlexp.errors import UserError

WEKA = {
    **{"weather.nominal": (14, 5), "weather.numeric": (14, 5), "contact-lenses": (24, 5), "iris": (150, 5)},
    **{
        "vote": (435, 17),
        "soybean": (683, 36),
        "credit-g": (1000, 21),
        "diabetes": (768, 9),
        "cpu": (209, 7),
    },
    **{"glass": (214, 10), "ionosphere": (351, 35), "breast-cancer": (286, 10), "labor": (57, 17)},
    **{"segment-challenge": (1500, 20), "segment-test": (810, 20)},
    **{"ReutersCorn-train": (1554, 2), "ReutersCorn-test": (604, 2)},
}
FILES = {
    "adult/adult.data.gz": ((32561, 15), {"c2": 1836, "c7": 1843, "c14": 583}),
    "adult/adult.test": ((16281, 15), {}),
    "ames-housing/AmesHousing.txt": ((2930, 82), {"Lot Frontage": 490, "Alley": 0, "Mas Vnr Type": 23}),
    "auto/Auto.csv": ((397, 9), {"horsepower": 5}),
    "bbc-news/bbc.tar.gz": ((2225, 3), {"text": 0}),
    "california-housing/housing.csv": ((20640, 10), {"total_bedrooms": 207}),
    "federalist/federalist.csv": ((85, 6), {"date": 35}),
    "movie-review-polarity/review_polarity.tar.gz": ((2000, 3), {}),
    "movie-review-polarity/reviews.csv.gz": ((2000, 3), {}),
    "mulan-emotions/emotions-train.arff": ((391, 78), {}),
    "penguins/penguins.csv": ((344, 8), {"sex": 11, "body_mass_g": 2}),
    "penguins/penguins_raw.csv": ((344, 17), {"Sex": 11, "Comments": 290}),
    "sms-spam/SMSSpamCollection": ((5574, 2), {"c2": 0}),
    "spooky-authors/train.csv.gz": ((19579, 3), {}),
    "supermarket/supermarket.arff.gz": ((4627, 217), {}),
    "titanic/train.csv": ((891, 12), {"Age": 177, "Cabin": 687, "Embarked": 2}),
    "titanic/test.csv": ((418, 11), {"Fare": 1}),
    "wine-quality/winequality-red.csv": ((1599, 12), {}),
    "wine-quality/winequality-white.csv": ((4898, 12), {}),
    **{f"weka/{name}.arff": (shape, {}) for name, shape in WEKA.items()},
}


@pytest.fixture
def real(reference_data):
    def real(path, **keys):
        keys |= {part: str(reference_data / keys[part]) for part in ("dev", "test") if part in keys}
        return load(DatasetConfig(path=str(reference_data / path), **keys))

    return real


@pytest.mark.parametrize("path", FILES)
def test_a_path_is_enough(real, path):
    shape, missing = FILES[path]
    frame = real(path).frame
    assert frame.shape == shape
    assert {name: frame[name].isna().sum() for name in missing} == missing


def test_one_key_says_what_the_file_cannot(real):
    baskets = real("groceries/groceries.csv", format="baskets").frame["items"]
    assert (len(baskets), baskets.explode().nunique()) == (9835, 169)
    heart = real("libsvm-heart-scale/heart_scale", format="svmlight")
    assert (len(heart.inputs), dict(heart.frame["target"].value_counts())) == (13, {"-1": 150, "+1": 120})


def test_adults_test_labels_need_relabel(real):
    keys = {"test": "adult/adult.test", "target": ["c15"]}
    with pytest.raises(UserError, match="relabel"):
        real("adult/adult.data.gz", **keys)
    dataset = real("adult/adult.data.gz", relabel={">50K.": ">50K", "<=50K.": "<=50K"}, **keys)
    assert (dataset.frame["c15"].nunique(), len(dataset.rows("test"))) == (2, 16281)


def test_mixed_encodings_load_under_the_one_that_is_printed(real):
    dataset = real("movielens-mov/mov.development.csv.gz")
    assert "100,000 rows, 33 columns (Windows-1252," in dataset.notes[0]
    assert dataset.frame["imdb_rating"].isna().sum() == 19
    empty = {name: (dataset.frame[name] == ()).sum() for name in ("directors", "writers", "stars")}
    assert empty == {"directors": 513, "writers": 939, "stars": 89}


def test_movielens_joins(real, reference_data):
    folder = reference_data / "movielens-100k"
    film = ["movie", "title", "released", "video", "url", *(f"genre{number}" for number in range(19))]
    joins = [
        Join(path=str(folder / "u.user"), on=["user"], columns=["user", "age", "sex", "job", "zip"]),
        Join(path=str(folder / "u.item"), on=["movie"], columns=film),
    ]
    dataset = real("movielens-100k/u.data", columns=["user", "movie", "rating", "time"], join=joins)
    assert dataset.frame.shape == (100_000, 31)
    assert dataset.frame.loc[0, ["user", "age", "title"]].tolist() == [196, 49, "Kolya (1996)"]


def test_sparse_labels_are_dense(real):
    dataset = real(
        "mulan-medical-sparse/medical-train.arff",
        test="mulan-medical-sparse/medical-test.arff",
        target=["Class-*"],
    )
    assert (dataset.frame.shape, len(dataset.target)) == ((333 + 645, 1494), 45)
    assert {dataset.types[name] for name in dataset.target} == {"category"}
    assert dataset.frame[dataset.inputs].sparse.density < 0.02


def test_the_treebank_has_its_words_and_sentences(real):
    stem = "ud-english-ewt/en_ewt-ud-"
    dataset = real(f"{stem}train.conllu.gz", dev=f"{stem}dev.conllu", test=f"{stem}test.conllu")
    sizes = [(rows["sentence"].nunique(), len(rows)) for rows in map(dataset.rows, dataset.parts)]
    assert sizes == [(12544, 204577), (2001, 25147), (2077, 25094)]
    assert (dataset.frame["upos"].nunique(), dataset.frame["form"].isna().sum()) == (17, 0)
