"""Which type a column has, from its cells."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.dates import DATE, fits_format, parse_dates
from mlexp.data.lists import are_vectors, list_separator
from mlexp.data.media_columns import type_of_paths
from mlexp.data.numbers import ANY_NUMBER, CODE, CODE_WITH_E, plain_numbers, without_marks
from mlexp.data.scales import scale_rule
from mlexp.data.table import Cells, Rule, Say, edges, has_byte, matches, spread
from mlexp.data.times import ONE_LETTER_UNIT, TIME_OF_DAY, parse_durations

SAMPLE_SIZE = 2000
VECTORS_SAMPLED = 200
FEW_LEVELS = 20
STRAY_SHARE = 0.05
WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{Thai}\p{Lao}\p{Khmer}]{1,4}|\S+?(?:\s|$)"
"""Scripts without spaces count a word every few characters."""

NUMBERS = Rule("number")
DURATIONS = Rule("number", unit="duration")
CATEGORY = Rule("category")


def infer(cells: Cells, say: Say) -> Rule:
    """A column of numbers or dates with a few stray words keeps its type, so that converting reports them."""
    rule = _rule_for(cells, say)
    if rule.type in ("category", "text") and (scale := scale_rule(cells)):
        return scale
    if rule.type != "number" and (media_type := type_of_paths(cells)):
        return Rule(media_type)
    if rule.type == "list" and _hold_fractions(cells):
        say(
            f"Column {cells.name!r} holds lists of numbers that differ in length or are cut short, so each "
            "number is read as a label. To use them as a vector, write them out whole, with one length."
        )
    return rule


def _hold_fractions(cells: Cells) -> bool:
    sample = replace(cells, values=spread(cells.values, FEW_LEVELS)).strings
    return matches(sample, r"[^\pL]*\d\.\d[-+.,;|\s\de\])]*").mean() > 0.5 if len(sample) else False


def _rule_for(cells: Cells, say: Say) -> Rule:
    if cells.is_list:
        return Rule("vector" if are_vectors(spread(cells.values, VECTORS_SAMPLED)) else "list")
    if cells.is_numeric:
        return NUMBERS
    sample = spread(cells.values, SAMPLE_SIZE)
    if (numbers := plain_numbers(sample)) is None or np.isnan(numbers).any():
        sample = _without_marks(sample, cells.values)
        numbers = plain_numbers(sample)
    if not len(sample):
        return CATEGORY
    if numbers is not None and (numbers != np.floor(numbers)).any():
        return NUMBERS
    is_number = np.ones(len(sample), bool) if numbers is not None else matches(sample, ANY_NUMBER)
    if is_number.any() and _has_codes(cells, sample, say):
        return infer_words(cells)
    if is_number.all():
        return NUMBERS
    if is_number.mean() < 0.5 and are_vectors(spread(sample, VECTORS_SAMPLED)):
        return Rule("vector")
    if matches(sample, r"\d+(?:[,;|] ?\d+)*").all() and (separator := list_separator(sample.unique())):
        return Rule("list", separator=separator)
    if _all_but_strays(sample, is_number) and not _is_serial_number(cells.values):
        return NUMBERS
    if rule := _temporal_rule(sample, cells.habits.date_format):
        return rule
    rule = infer_words(cells)
    if is_number.mean() > 0.5 and rule.type != "list":
        word = sample[int(is_number.argmin())].as_py()[:40]
        say(f"Column {cells.name!r} mixes numbers with words such as {word!r}; it is read as {rule.type}.")
    return rule


def infer_words(cells: Cells) -> Rule:
    """A list, text or a category."""
    sample = spread(cells.strings, 2 * SAMPLE_SIZE).unique()[:SAMPLE_SIZE]
    if not len(sample):
        return CATEGORY
    if separator := list_separator(sample):
        return Rule("list", separator=separator)
    starts = pc.utf8_slice_codeunits(sample[:200], 0, 500)
    mean_words = pc.mean(pc.count_substring_regex(starts, WORD)).as_py()
    is_varied = len(sample) > FEW_LEVELS
    if is_varied and mean_words >= 5:
        return Rule("text")
    if mean_words < (1.8 if is_varied else 2.5):
        return CATEGORY
    filled = len(cells.values) - cells.values.null_count
    return Rule("text") if pc.count_distinct(cells.strings).as_py() > filled / 2 else CATEGORY


def holds_durations(cells: Cells) -> bool:
    """Whether a column that is known to hold amounts writes them as lengths of time."""
    if cells.is_numeric or cells.is_list:
        return False
    sample = without_marks(spread(cells.values, SAMPLE_SIZE)).drop_null()
    return np.count_nonzero(_are_durations(sample)) > len(sample) / 2


def _temporal_rule(sample: pa.Array, date_format: str | None) -> Rule | None:
    """The rule for dates, times of day or durations, if the sample holds one of these."""
    if matches(sample[:100], r"(?s).*\d.*").mean() < 0.1 and not date_format:
        return None
    is_date = matches(sample, DATE)
    if date_format:
        is_date |= fits_format(sample, date_format)
    is_time = matches(sample, TIME_OF_DAY)
    # `10.03.04` fits both, but a column of times soon has one that is no date, such as `18.00.00`.
    if _all_but_strays(sample, is_date) and not (
        is_time.mean() > 0.5 and _few_are_dates(sample, date_format)
    ):
        return Rule("date")
    is_duration = _are_durations(sample)
    # With a few levels, a word such as `never` beside `1 day` is a level too.
    allows_strays = len(sample.unique()) > FEW_LEVELS
    rule, fits = Rule("time_of_day"), is_time
    if is_duration.sum() > is_time.sum():
        rule, fits = DURATIONS, is_duration
    if fits.all() or (allows_strays and _all_but_strays(sample, fits)):
        return rule
    return None


def _few_are_dates(sample: pa.Array, date_format: str | None) -> bool:
    return np.isnat(parse_dates(sample, day_first=True, date_format=date_format)).mean() > STRAY_SHARE


def _are_durations(sample: pa.Array) -> np.ndarray:
    is_duration = ~np.isnan(parse_durations(sample))
    is_evident = (is_duration & ~matches(sample, ONE_LETTER_UNIT)).any()
    return is_duration & is_evident


def _without_marks(sample: pa.Array, strings: pa.Array) -> pa.Array:
    """The sample without the words for a missing number; a new one, if that leaves nothing."""
    sample = without_marks(sample).drop_null()
    return sample if len(sample) else spread(without_marks(strings), SAMPLE_SIZE)


def _has_codes(cells: Cells, sample: pa.Array, say: Say) -> bool:
    """Whether whole numbers have leading zeros, more digits than a float holds, or the form `1E2`."""
    strings = cells.values
    first, _, lengths = edges(strings)
    suspects = np.flatnonzero((lengths > 15) | ((lengths > 1) & (first == ord("0"))))
    has_long_codes = len(suspects) > 0 and matches(strings.take(suspects).unique(), CODE).any()
    if not has_long_codes and not has_byte(strings, ord("E")):
        return False
    if matches(sample, r"[-+]?\d*[.,]\d.*").any():
        return False
    if has_long_codes:
        return True
    with_e = sample.filter(matches(sample, CODE_WITH_E))
    if not len(with_e) or matches(sample, r"-.*|.*[eE][-+]\d+").any():
        return False
    # Someone may have typed 1E6 among many amounts, but hardly 12E345.
    is_rare = len(with_e) < STRAY_SHARE * len(sample) and len(sample.unique()) > FEW_LEVELS
    if is_rare and matches(with_e, r"\dE\d").all():
        return False
    say(f"Column {cells.name!r} has codes such as {with_e[0]}. If they are numbers, say so under `types`.")
    return True


def _is_serial_number(strings: pa.Array) -> bool:
    """Whether the values count the rows, a few with a letter added, as in 1041, 1042, 1042b."""
    strings = without_marks(strings).drop_null()
    if len(strings) <= FEW_LEVELS or not matches(strings, r"\pL{0,3}-?\d{1,15}-?\pL{0,3}").all():
        return False
    numbers = plain_numbers(strings.filter(matches(strings, r"\d+")))
    if numbers is None or not len(numbers) or len(strings.unique()) < len(strings):
        return False
    return np.ptp(numbers) < 2 * len(numbers)


def _all_but_strays(sample: pa.Array, fits: np.ndarray) -> bool:
    """Whether the values that do not fit are mistakes, rather than a sign of another type."""
    strays = int((~fits).sum())
    if not strays:
        return True
    if fits.sum() <= strays:
        return False
    variety = len(pc.unique(sample.filter(fits)))
    if strays <= STRAY_SHARE * len(fits) or (strays == 1 and variety == fits.sum()):
        return True
    # Many rows, but one or two words, such as `unknown` among measurements; not the `5+` of a short scale.
    return variety > FEW_LEVELS and len(pc.unique(sample.filter(~fits))) <= 2
