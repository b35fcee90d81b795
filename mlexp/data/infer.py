"""Which type a column has, from its cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlexp.data.convert import split_items
from mlexp.data.dates import DATE, fits_format
from mlexp.data.numbers import ANY_NUMBER, CODE, plain_numbers, without_marks
from mlexp.data.table import Cells, Rule, Say, edges, matches, spread

SAMPLE_SIZE = 2000
FEW_LEVELS = 20
STRAY_SHARE = 0.05
LIST_SEPARATORS = (",", "|", ";")
WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{Thai}\p{Lao}\p{Khmer}]{1,4}|\S+?(?:\s|$)"
"""Scripts without spaces count a word every few characters."""

NUMBERS, CATEGORY = Rule("number"), Rule("category")


def infer(cells: Cells, say: Say) -> Rule:
    """A column of numbers or dates with a few stray words keeps its type, so that converting reports them."""
    if cells.is_list:
        return Rule("list")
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
    if is_number.any() and _has_codes(cells.values) and not matches(sample, r"[-+]?\d*[.,]\d.*").any():
        return infer_words(cells)
    could_be_lists = not is_number.all() and matches(sample, r"\d+(?:[,;|] ?\d+)*").all()
    if could_be_lists and (separator := list_separator(sample.unique())):
        return Rule("list", separator=separator)
    if _all_but_strays(sample, is_number):
        return NUMBERS
    is_date = matches(sample, DATE)
    if cells.habits.date_format:
        is_date |= fits_format(sample, cells.habits.date_format)
    if _all_but_strays(sample, is_date):
        return Rule("date")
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
    words = pc.mean(pc.count_substring_regex(starts, WORD)).as_py()
    if words >= 5 and len(sample) > FEW_LEVELS:
        return Rule("text")
    is_long = words >= (1.8 if len(sample) > FEW_LEVELS else 2.5)
    filled = len(cells.values) - cells.values.null_count
    return Rule("text") if is_long and pc.count_distinct(cells.strings).as_py() > filled / 2 else CATEGORY


def list_separator(words: pa.Array) -> str | None:
    """The mark that joins short items which recur in any position, unlike the parts of `Smith, John`."""
    if matches(words, r"\[.*\]").all():
        return ","
    for separator in LIST_SEPARATORS:
        if pc.match_substring(words, separator).true_count < 0.05 * len(words):
            continue
        if pc.mean(pc.count_substring(words, " ")).as_py() > 100:
            return None
        lists = [split_items(word, separator) for word in words.to_pylist()]
        items = [item for found in lists for item in found]
        later = {item for found in lists for item in found[1:]}
        leading = later & {found[0] for found in lists if found}
        short = sum(item.count(" ") + 1 for item in items) <= 3 * len(items)
        recur = len(leading) >= 5 or (leading and len(items) >= 1.1 * len(set(items)))
        if short and recur and len(leading) >= 0.05 * len(later):
            return separator
    return None


def _without_marks(sample: pa.Array, strings: pa.Array) -> pa.Array:
    """The sample without the marks for a missing number; a new one, if that leaves nothing."""
    sample = without_marks(sample).drop_null()
    return sample if len(sample) else spread(without_marks(strings), SAMPLE_SIZE)


def _has_codes(strings: pa.Array) -> bool:
    """Whether any whole number has a leading zero, or more digits than a float holds."""
    first, _, lengths = edges(strings)
    suspects = np.flatnonzero((lengths > 15) | ((lengths > 1) & (first == ord("0"))))
    return len(suspects) > 0 and bool(matches(strings.take(suspects).unique(), CODE).any())


def _all_but_strays(sample: pa.Array, fits: np.ndarray) -> bool:
    strays = int((~fits).sum())
    if not strays or fits.sum() <= strays:
        return not strays
    variety = len(pc.unique(sample.filter(fits)))
    if strays <= STRAY_SHARE * len(fits) or (strays == 1 and variety == fits.sum()):
        return True
    # Many rows, but one or two words, such as `unknown` among measurements; not the `5+` of a short scale.
    return variety > FEW_LEVELS and len(pc.unique(sample.filter(~fits))) <= 2
