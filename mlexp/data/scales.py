"""Survey answers on a rating scale, such as `Disagree` to `Strongly agree`, and their order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from mlexp.data.levels import to_levels
from mlexp.data.names import folded
from mlexp.data.table import Cells, Rule, silently
from mlexp.errors import listed

FEWEST_POINTS = 3
MOST_SPELLINGS = 100

OPPOSITES = {
    "agree": ["disagree"],
    "satisfied": ["dissatisfied", "unsatisfied"],
    "likely": ["unlikely"],
    "important": ["unimportant"],
    "happy": ["unhappy"],
    "comfortable": ["uncomfortable"],
    "confident": ["unconfident"],
    "helpful": ["unhelpful"],
    "useful": ["useless"],
    "easy": ["difficult"],
}
DEGREES = {
    "": 4,
    "slightly": 1,
    **dict.fromkeys(["somewhat", "tend to", "rather", "partly"], 2),
    **dict.fromkeys(["moderately", "fairly", "quite", "mostly"], 3),
    **dict.fromkeys(["very", "strongly", "highly"], 5),
    **dict.fromkeys(["extremely", "completely", "totally"], 6),
    **dict.fromkeys(["not very", "not so", "not too"], -1),
    "not": -4,
    "not at all": -6,
}
"""How far from the middle of a scale each word puts the answer that it goes with."""
OTHER_SCALES = [
    "never, almost never, very rarely, rarely, seldom, occasionally, sometimes, often, frequently, usually, "
    "very often, almost always, always",
    "terrible, very poor, very bad, poor, bad, below average, fair, average, neutral, above average, good, "
    "very good, excellent",
    "not at all, a little, slightly, somewhat, moderately, quite a bit, a lot, very, very much, extremely",
]
NUMBER_IN_FRONT = re.compile(r"\d\d?(?:[.):]| ?[-–=])? ")
NO_ANSWER = re.compile(
    r"n/?a|n\.a\.|#n/a|[-–?.]|-[789]+|9+[789]|not applicable|does not apply|no (?:answer|opinion|response)"
    r"|(?:i )?(?:do not|don['’]?t) know|not sure|unsure|can(?:not|['’]t) say|prefer not to (?:say|answer)"
)


def scale_rule(cells: Cells) -> Rule | None:
    """The rule for a column whose answers are all points of one known scale, or else None."""
    # Most columns are ruled out by their first value, which spares a pass over them.
    if not all(map(_may_be_answer, cells.strings[:1].drop_null().to_pylist())):
        return None
    spellings = cells.strings.unique().drop_null()
    if len(spellings) > MOST_SPELLINGS:
        return None
    answers = {_wording(word) for word in spellings.to_pylist() if not is_no_answer(word)}
    positions = next((scale for scale in _scales() if answers <= scale.keys()), None)
    if positions is None:
        return None
    column = to_levels(cells, Rule("category"), silently)
    levels = [level for level in column.categories if not is_no_answer(level)]
    by_position = {positions[_wording(level)]: level for level in levels}
    # Two answers at one position, such as `Fairly` and `Quite`, have no evident order.
    if len(by_position) < max(len(levels), FEWEST_POINTS):
        return None
    in_order = [by_position[position] for position in sorted(by_position)]
    return Rule("ordered", in_order, keeps_order=True, is_scale=True)


def is_no_answer(word: str) -> bool:
    """Whether this is `Don't know`, `n/a`, `-99` or the like, which has no place on a scale."""
    return NO_ANSWER.fullmatch(_wording(word)) is not None


def describe_scales(rules: Mapping[str, Rule]) -> str | None:
    """A note on the columns that were read as rating scales, if there are any."""
    columns = defaultdict(list)
    for name, rule in rules.items():
        if rule.is_scale:
            columns[rule.levels[0], rule.levels[-1]].append(name)
    if not columns:
        return None
    scales = listed(f"{low!r} to {high!r} in {_named(names)}" for (low, high), names in columns.items())
    return (
        f"Read as ordered answers: {scales}. Case is ignored, and answers such as n/a, -99 or Don't know are "
        "missing. To keep every answer as a level, give the column the type category under dataset.types."
    )


def _may_be_answer(word: str) -> bool:
    wording = _wording(word)
    return any(wording in scale for scale in _scales()) or is_no_answer(word)


def _named(columns: list[str]) -> str:
    return repr(columns[0]) if len(columns) == 1 else f"{len(columns):,} columns"


def _wording(answer: str) -> str:
    """`3 - Agree` as `agree`."""
    answer = folded(answer)
    if number := NUMBER_IN_FRONT.match(answer):
        return answer[number.end() :]
    return answer


@cache
def _scales() -> list[dict[str, int]]:
    """For each known scale, the position of every answer that it may have."""
    scales = [_two_sided_scale(positive, negatives) for positive, negatives in OPPOSITES.items()]
    for scale in OTHER_SCALES:
        scales.append({answer: position for position, answer in enumerate(scale.split(", "))})
    return scales


def _two_sided_scale(positive: str, negatives: Iterable[str]) -> dict[str, int]:
    positions = dict.fromkeys(["neutral", "undecided", "neither"], 0)
    signs = {positive: 1}
    for negative in negatives:
        signs[negative] = -1
        for link in ("nor", "or"):
            positions[f"neither {positive} {link} {negative}"] = 0
            positions[f"neither {negative} {link} {positive}"] = 0
    for word, sign in signs.items():
        for degree, distance in DEGREES.items():
            positions[f"{degree} {word}".strip()] = sign * distance
            positions[f"{word} {degree}".strip()] = sign * distance
    return positions
