"""The grids of the race. Each is written twice: as a config, and as a scikit-learn user would write it."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Data:
    file: str
    target: str
    reading: dict = field(default_factory=dict)
    """Arguments of `pandas.read_csv`."""
    text: str | None = None
    numbers: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    regression: bool = False
    exported: bool = False
    """The file is in a form that pandas does not read, so both sides get it as CSV."""

    @property
    def name(self):
        return "exported.csv" if self.exported else self.file


@dataclass(frozen=True)
class Case:
    title: str
    data: Data
    models: dict[str, dict[str, list]]
    """By registry name, the values of each parameter."""
    goal: float
    vectorisers: list[dict] = field(default_factory=list)
    folds: int = 5
    nested: bool = False
    """Whether the grid is tuned inside each training set."""


def vectorisers(analyzer, ranges, min_dfs=(1,)):
    return [
        {"analyzer": analyzer, "ngram_range": span, "min_df": least} for span in ranges for least in min_dfs
    ]


ADULT_COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "years", "marital", "occupation", "relationship"),
    *("race", "sex", "gain", "loss", "hours", "country", "income"),
]
ADULT_NUMBERS = ("age", "fnlwgt", "years", "gain", "loss", "hours")
ADULT = Data(
    "adult/adult.data.gz",
    "income",
    {"names": ADULT_COLUMNS, "skipinitialspace": True, "na_values": "?"},
    numbers=ADULT_NUMBERS,
    categories=tuple(name for name in ADULT_COLUMNS[:-1] if name not in ADULT_NUMBERS),
)
REVIEWS = Data("movie-review-polarity/reviews.csv.gz", "label", text="text")
SMS = Data(
    "sms-spam/SMSSpamCollection", "label", {"sep": "\t", "names": ["label", "text"], "quoting": 3}, "text"
)
AUTHORS = Data("spooky-authors/train.csv.gz", "author", text="text")
FEDERALIST = Data("federalist/federalist.csv", "author", text="text")
WHITE_WINE = Data("wine-quality/winequality-white.csv", "quality", {"sep": ";"})
DIGITS = Data("sklearn:digits", "target")
HOUSING = Data(
    "california-housing/housing.csv",
    "median_house_value",
    numbers=(
        "longitude",
        "latitude",
        "housing_median_age",
        "total_rooms",
        "total_bedrooms",
        "population",
        "households",
        "median_income",
    ),
    categories=("ocean_proximity",),
    regression=True,
)
AMES = Data(
    "ames-housing/AmesHousing.txt",
    "SalePrice",
    {"sep": "\t"},
    numbers=(
        "Lot Area",
        "Overall Qual",
        "Year Built",
        "Gr Liv Area",
        "Total Bsmt SF",
        "Garage Area",
        "Full Bath",
    ),
    categories=("Neighborhood", "House Style", "Foundation"),
    regression=True,
)
NEWS = Data("bbc-news/bbc.tar.gz", "label", text="text", exported=True)
REUTERS = Data("weka/ReutersCorn-train.arff", "class-att", text="Text", exported=True)
WEB_SENTENCES = Data("ud-english-ewt/en_ewt-ud-train.conllu.gz", "genre", text="text", exported=True)
COAST = replace(HOUSING, target="ocean_proximity", categories=(), regression=False)
CREDIT = Data(
    "weka/credit-g.arff",
    "class",
    numbers=("duration", "credit_amount", "installment_commitment", "residence_since", "age"),
    categories=("checking_status", "credit_history", "purpose", "savings_status", "employment", "housing"),
    exported=True,
)
VIEWERS = Data(
    "movielens-mov/mov.development.csv.gz",
    "rating",
    numbers=("age", "imdb_rating", "genre_action", "genre_comedy", "genre_drama"),
    categories=("gender", "occupation"),
    exported=True,
)

NEIGHBOURS = {"n_neighbors": list(range(1, 30, 2)), "weights": ["uniform", "distance"], "p": [1, 2]}
WORDS = vectorisers("word", [(1, 1), (1, 2)])
TEXT_MODELS = {"naive_bayes": {"alpha": [0.01, 0.1, 1]}, "linear_svm": {"C": [0.1, 1, 10]}}
STRENGTHS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300]

MAIN = {
    "reviews": Case(
        "Film reviews: n-gram range × min_df × naive Bayes and linear SVM",
        REVIEWS,
        {"naive_bayes": {}, "linear_svm": {}},
        8,
        vectorisers("word", [(1, 1), (1, 2), (1, 3)], [1, 2, 5]),
    ),
    "sms": Case(
        "SMS: word and character n-grams × models",
        SMS,
        TEXT_MODELS,
        6,
        WORDS + vectorisers("char_wb", [(1, 3), (2, 5)]),
        folds=10,
    ),
    "knn_classes": Case(
        "kNN on white wine: k × weights × distance",
        WHITE_WINE,
        {"knn": NEIGHBOURS | {"n_neighbors": list(range(1, 50, 2))}},
        6,
        folds=10,
    ),
    "knn_numbers": Case(
        "kNN on California housing: the same, for regression", HOUSING, {"knn": NEIGHBOURS}, 6
    ),
    "forest": Case(
        "Forest on white wine: trees × max_features",
        WHITE_WINE,
        {"random_forest": {"n_estimators": [50, 100, 150, 200, 250], "max_features": [2, 4]}},
        2,
    ),
    "boosting": Case(
        "Boosting on California housing: iterations × learning rate",
        HOUSING,
        {
            "gradient_boosting": {
                "max_iter": [50, 100, 150, 200, 300, 400],
                "learning_rate": [0.02, 0.05, 0.1, 0.2],
            }
        },
        2,
    ),
    "svm": Case(
        "Kernel SVM on digits: C × gamma",
        DIGITS,
        {"svm": {"C": [0.1, 0.3, 1, 3, 10, 30, 100], "gamma": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]}},
        2,
        folds=10,
    ),
    "logistic": Case(
        "Logistic regression on Adult: C", ADULT, {"logistic_regression": {"C": STRENGTHS}}, 2, folds=20
    ),
    "nested": Case(
        "Nested tuning on SMS",
        SMS,
        TEXT_MODELS,
        5,
        vectorisers("word", [(1, 1), (1, 2)], [1, 2]),
        nested=True,
    ),
    "unshared": Case(
        "Nothing to share: networks on digits",
        DIGITS,
        {"mlp": {"hidden_layer_sizes": [(50,), (100,), (150,), (200,)], "alpha": [0.0001, 0.01, 1]}},
        1,
    ),
}

OTHERS = {
    "federalist": Case(
        "Federalist papers: n-gram range × min_df × models",
        FEDERALIST,
        TEXT_MODELS,
        8,
        vectorisers("word", [(1, 1), (1, 2), (1, 3)], [1, 3]),
    ),
    "authors": Case(
        "Horror authors: word and character n-grams × models",
        AUTHORS,
        {"naive_bayes": {"alpha": [0.03, 0.3]}, "sgd": {"alpha": [1e-5, 1e-4]}},
        6,
        WORDS + vectorisers("char", [(1, 3)]),
    ),
    "knn_digits": Case(
        "kNN on digits, with many ties",
        DIGITS,
        {"knn": NEIGHBOURS | {"n_neighbors": list(range(1, 51))}},
        6,
        folds=20,
    ),
    "extra_trees": Case(
        "Extra trees on Ames: trees × max_features",
        AMES,
        {"extra_trees": {"n_estimators": [25, 50, 100, 200], "max_features": [0.2, 0.5, 1.0]}},
        2,
    ),
    "boosting_wine": Case(
        "Boosting on white wine: iterations × learning rate",
        WHITE_WINE,
        {"gradient_boosting": {"max_iter": [20, 40, 60, 80, 100], "learning_rate": [0.03, 0.1]}},
        2,
    ),
    "svm_wine": Case(
        "Kernel SVM on white wine: C × gamma",
        WHITE_WINE,
        {"svm": {"C": [0.3, 1, 3, 10], "gamma": [0.03, 0.1, 0.3, 1]}},
        2,
    ),
}

UNSEEN = {
    "news": Case(
        "BBC news: n-gram range × min_df × naive Bayes and linear SVM",
        NEWS,
        {"naive_bayes": {}, "linear_svm": {}},
        8,
        vectorisers("word", [(1, 1), (1, 2), (1, 3)], [1, 3]),
    ),
    "genres": Case(
        "Genres of web sentences: word and character n-grams × models",
        WEB_SENTENCES,
        {"naive_bayes": {"alpha": [0.01, 0.1, 1]}, "linear_svm": {"C": [0.1, 1]}},
        6,
        WORDS + vectorisers("char_wb", [(2, 4), (3, 5)]),
    ),
    "knn_coast": Case("kNN on California's nearness to the ocean", COAST, {"knn": NEIGHBOURS}, 6),
    "knn_ames": Case("kNN on Ames, for regression", AMES, {"knn": NEIGHBOURS}, 6, folds=20),
    "forest_adult": Case(
        "Forest on Adult: trees × max_features",
        ADULT,
        {"random_forest": {"n_estimators": [5, 10, 15, 20, 25], "max_features": ["sqrt", "log2"]}},
        2,
    ),
    "forest_housing": Case(
        "Forest on California housing: the same, for regression",
        HOUSING,
        {"random_forest": {"n_estimators": [10, 20, 30, 40, 50], "max_features": [0.3, 0.6]}},
        2,
    ),
    "boosting_digits": Case(
        "Boosting on digits: iterations × learning rate",
        DIGITS,
        {"gradient_boosting": {"max_iter": [10, 25, 50, 75, 100], "learning_rate": [0.05, 0.1, 0.2]}},
        2,
    ),
    "svm_credit": Case(
        "Kernel SVM on German credit: C × gamma",
        CREDIT,
        {"svm": {"C": STRENGTHS[2:], "gamma": STRENGTHS[:7]}},
        2,
        folds=20,
    ),
    "logistic_viewers": Case(
        "Logistic regression on film ratings: C",
        VIEWERS,
        {"logistic_regression": {"C": STRENGTHS}},
        2,
        folds=10,
    ),
    "nested_reuters": Case(
        "Nested tuning on Reuters",
        REUTERS,
        TEXT_MODELS,
        5,
        vectorisers("word", [(1, 1), (1, 2)]),
        nested=True,
    ),
}
"""Written after the engine's last tuning, and run only to be reported."""

GROUPS = {"main": MAIN, "others": OTHERS, "unseen": UNSEEN}
CASES = MAIN | OTHERS | UNSEEN
