import pandas as pd
import pytest

from mlexp.config.schema import DatasetConfig, Join
from mlexp.data.load import load, load_like

ROWS = """user,age,job,day,tags,label
1,17,cook,2021-01-01,"a,b",yes
2,18,Pilot,2021-06-30 12:00,b,no
2,40,,2021-07-01,"b,a",maybe
3,?,cook,2022-01-01,,no
"""


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"user": "2"}, [1, 2]),
        ({"user": 2.0}, [1, 2]),
        ({"JOB": ["cook", "pilot"]}, [0, 1, 3]),
        ({"age": {"min": 18}}, [1, 2]),
        ({"age": {"min": 17, "max": 18}, "job": "cook"}, [0]),
        ({"job": {"not": ["cook"]}}, [1, 2]),
        ({"job": {"missing": False}}, [0, 1, 3]),
        ({"age": {"missing": True}}, [3]),
        ({"day": {"max": "2021-06-30"}}, [0, 1]),
        ({"tags": "a"}, [0, 2]),
    ],
)
def test_where(read, where, kept):
    assert list(read(ROWS, where=where).frame["day"]) == list(read(ROWS).frame["day"][kept])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"job": "coook"}, "dataset.where.job: there is no value 'coook'. Did you mean 'cook'?"),
        ({"jb": "cook"}, "Did you mean 'job'?"),
        ({"age": {"min": 99}}, "none of the 4 rows"),
        ({"age": {"mni": 1}}, "Did you mean 'min'?"),
        ({"age": {"min": "old"}}, "'old' is not a value"),
        ({"job": {"min": 1}}, "needs numbers, dates or ordered levels"),
    ],
)
def test_faults_in_where(refusal, where, expected):
    assert expected in refusal(ROWS, where=where)


def test_where_on_ordered_levels_and_on_every_part(read, write):
    keys = {"types": {"label": ["no", "maybe", "yes"]}, "where": {"label": {"min": "maybe"}}}
    dataset = read(ROWS, dev=write("dev.csv", ROWS), test=write("test.csv", ROWS), **keys)
    assert {part: list(rows) for part, rows in dataset.parts.items()} == {
        "train": [0, 1],
        "dev": [2, 3],
        "test": [4, 5],
    }


def test_types_and_levels_come_from_the_rows_that_remain(read):
    dataset = read("x,y\n1,a\n2,b\n3,a\nunknown,c\n", target="y", where={"x": {"not": "unknown"}})
    assert dataset.types["x"] == "number"
    assert list(dataset.frame["y"].cat.categories) == ["a", "b"]


def test_relabel_comes_before_where_and_the_choice_of_task(read):
    dataset = read(
        ROWS, target="label", relabel={"maybe": "yes", "never": "no"}, where={"label": ["yes", "no"]}
    )
    assert list(dataset.frame["label"]) == ["yes", "no", "yes", "no"]
    assert any("'never', which no row has" in note for note in dataset.notes)
    assert (
        read(ROWS, target="label", relabel={"no": "0", "maybe": "0.5", "yes": "1"}).types["label"] == "number"
    )


def test_test_labels_that_share_no_class_ask_for_relabel(read, refusal, write):
    keys = {"target": "y", "test": write("test.csv", "x,y\n1,>50K.\n")}
    assert "`relabel`, as in {'>50K.': '>50K'}" in refusal("x,y\n1,<=50K\n2,>50K\n", **keys)
    assert read("x,y\n1,<=50K\n2,>50K\n", relabel={">50K.": ">50K"}, **keys).frame["y"].nunique() == 2


def test_a_test_file_may_lack_the_target_but_no_input(read, refusal, write):
    dataset = read("x,y\n1,a\n2,b\n", target="y", test=write("test.csv", "extra,x\n0,3\n"))
    assert dataset.rows("test").isna().to_numpy().tolist() == [[False, True]]
    assert "test.csv: it lacks the column 'x'" in refusal(
        "x,y\n1,a\n2,b\n", target="y", test=write("test.csv", "y\na\n")
    )
    assert "dev.csv: it lacks the column 'y'" in refusal(
        "x,y\n1,a\n2,b\n", target="y", dev=write("dev.csv", "x\n1\n")
    )


def test_a_join_equals_a_left_merge_and_counts_unmatched_rows(read, write):
    users = write("users.txt", "2|F|02134\n1.0|M|90210\n9|F|10001\n")
    dataset = read(ROWS, join=[{"path": users, "on": ["User"], "columns": ["user", "sex", "zip"]}])
    theirs = pd.read_csv(users, sep="|", names=["user", "sex", "zip"], dtype={"zip": str})
    merged = read(ROWS).frame.merge(theirs, how="left").astype({"sex": "category", "zip": "category"})
    pd.testing.assert_frame_equal(dataset.frame, merged)
    assert "Joined users.txt on User: 1 of 4 rows have no match and are kept." in dataset.notes
    assert [file["part"] for file in dataset.files] == ["train", "join"]


@pytest.mark.parametrize(
    ("users", "expected"),
    [
        ("user,sex\n1,M\n2,F\n1,F\n", "users.csv:4: the key user = 1 is repeated"),
        ("user,age\n1,5\n", "both tables have a column 'age'"),
        ("user,sex\nu1,M\n", "no row has a match"),
        ("id,size\n1,5\n", "dataset.join.0.on: there is no column 'user'"),
        ("user,size\n1,5\n2,inf\n", "users.csv:3: column 'size'"),
    ],
)
def test_faults_in_a_join(refusal, write, users, expected):
    assert expected in refusal(ROWS, join=[{"path": write("users.csv", users), "on": ["user"]}])


def test_roles_set_types(read, refusal):
    dataset = read(ROWS, target="label", id=["tags"], group="user", time="day")
    assert [dataset.types[name] for name in ("tags", "user", "day")] == ["id", "category", "date"]
    assert dataset.inputs == ["age", "job", "day"]
    assert "rows.csv:5: the weight 'age' is missing" in refusal(ROWS, weight="age")
    assert "cannot be the id" in refusal(ROWS, target="label", id=["label"])


FEATURES = "a,b\n1,2\n3,4\n5,6\n"


def test_a_join_by_position_gives_each_part_its_labels(read, write):
    labels = {"path": write("y.csv", "y\nno\nyes\nno\n"), "test": write("y_test.csv", "Y\nyes\n")}
    test = write("x_test.csv", "a,b\n7,8\n")
    dataset = read(FEATURES, target="y", test=test, join=[{**labels, "by": "position"}])
    assert dataset.frame.to_numpy().tolist() == [[1, 2, "no"], [3, 4, "yes"], [5, 6, "no"], [7, 8, "yes"]]


def test_the_training_labels_are_never_put_beside_other_rows(read, write):
    join = [{"path": write("y.csv", "y\nno\nyes\nno\n"), "by": "position"}]
    other = write("other.csv", FEATURES)
    dataset = read(FEATURES, target="y", test=other, join=join)
    assert dataset.rows("test")["y"].isna().all()
    assert load_like(other, dataset.layout, ["a", "b"]).target == []


def test_a_join_by_position_checks_that_the_rows_line_up(read, refusal, write):
    def join(content):
        return [{"path": write("y.csv", content), "by": "position"}]

    assert "y.csv has 2 rows, and the table that it joins has 3" in refusal(
        FEATURES, target="y", join=join("y\nno\nyes\n")
    )
    assert "y.csv:3: both tables have a column 'a'" in refusal(FEATURES, join=join("a,y\n1,u\n5,v\n3,u\n"))
    assert list(read(FEATURES, join=join("a,y\n1,u\n3,v\n5,u\n")).types) == ["a", "b", "y"]


@pytest.mark.parametrize("keys", [{}, {"on": ["a"], "by": "position"}, {"on": ["a"], "test": "t.csv"}])
def test_a_join_has_one_way_to_match(keys):
    with pytest.raises(ValueError, match="by: position"):
        Join(path="y.csv", **keys)


VISITS = "row,patient\n" + "".join(f"{row},{row % 25}\n" for row in range(100))


@pytest.mark.parametrize(("size", "expected"), [(30, 30), (0.25, 25), (1.0, 100), (500, 100)])
def test_a_sample_keeps_the_order_of_the_file_and_all_test_rows(read, write, size, expected):
    dataset = read(VISITS, sample=size, test=write("test.csv", VISITS))
    rows = dataset.rows()["row"]
    assert (rows.nunique(), len(dataset.rows("test"))) == (expected, 100)
    assert rows.is_monotonic_increasing


@pytest.mark.parametrize("role", ["group", "sequence"])
def test_a_sample_keeps_groups_whole(read, role):
    assert read(VISITS, sample=30, **{role: "patient"}).frame["patient"].value_counts().tolist() == [4] * 8


def test_a_sample_follows_the_seed(write):
    config = DatasetConfig(path=write("visits.csv", VISITS), sample=10)
    first, again, other = (load(config, seed=seed).frame["row"].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_relabel_renames_a_whole_branch_of_labels(read):
    content = "x,y\n1,animal:dog\n2,animal:cat\n3,animal:ant\n4,A*\n5,AB\n"
    relabel = {"animal:*": "animal", "animal:ant": "insect", "A*": "top"}
    labels = read(content, target="y", relabel=relabel).frame["y"]
    assert list(labels) == ["animal", "animal", "insect", "top", "AB"]
