"""A least-squares winner's coefficients, tests and influential rows, and what undermines them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LinearRegression

from mlexp import sections
from mlexp.errors import listed
from mlexp.page import Chart, Finding, Table
from mlexp.results.wording import p_value_text
from mlexp.stats.least_squares import LeastSquares, ModelTest, least_squares
from mlexp.stats.redundancy import variance_inflation
from mlexp.views.inspection.fitted import Fitted, Meaning, is_cross_fitted, training_rows
from mlexp.views.inspection.learned.polynomial import to_column_units
from mlexp.views.regression import MOST_DOTS

if TYPE_CHECKING:
    from mlexp.results.winner import Winner

SECTION = sections.LEARNED
INTERCEPT = "(intercept)"
REFERENCE, ALIASED = " (reference)", " (aliased)"
MOST_CELLS = 30_000_000
MOST_TERMS = 1000
TERMS_DRAWN = 20
LEVEL = 0.01
HIGH_INFLATION = 10
# With enough rows any departure is significant, so a finding also needs one of some size.
LEAST_UNEVEN_R2 = 0.005
LEAST_DURBIN_WATSON_GAP = 0.1


@dataclass(frozen=True)
class Design:
    """The training rows as the winner saw them, with each column's first level after its others."""

    rows: np.ndarray
    features: np.ndarray
    meanings: list[Meaning]
    places: np.ndarray
    """Where each feature stood at first."""
    references: frozenset[int]
    polynomial: np.ndarray | None
    """After a polynomial step, the matrix of `to_column_units`."""


def least_squares_summary(fitted: Fitted, winner: Winner) -> Iterator[Table | Finding]:
    """The summary of an ordinary least-squares winner, as a statistics package gives it."""
    estimator, problem = fitted.estimator, winner.problem
    if type(estimator) is not LinearRegression or estimator.positive:
        return
    rows, terms = _rows_in_order(winner), estimator.n_features_in_
    if not fitted.can_replay or winner.evaluation.labelled:
        yield _untested("they need the model to be fitted on the training rows as they are")
    elif fitted.target_scale != 1 and not estimator.fit_intercept:
        yield _untested("a standardised target without an intercept is not ordinary least squares")
    elif terms > MOST_TERMS or len(rows) * terms > MOST_CELLS:
        yield _untested(f"{len(rows):,} rows × {terms:,} features are too many")
    else:
        design, truth = _design(fitted, winner, rows), problem.truth[rows]
        matrix = np.c_[np.ones((len(rows), int(estimator.fit_intercept))), design.features]
        target = fitted.logged_target(truth.values)
        weights = np.ones(len(rows)) if truth.weights is None else truth.weights
        fit = least_squares(matrix, target, weights, estimator.fit_intercept)
        if fit.is_exact or not len(fit.kept):
            yield _untested("the fit leaves no error to test them against")
        else:
            yield from _summary(fit, design, fitted, winner)


def _summary(fit: LeastSquares, design: Design, fitted: Fitted, winner: Winner) -> Iterator[Table | Finding]:
    target = fitted.target_name(winner.problem.dataset.target[0])
    coefficients = _coefficients(fit, design)
    caption = _caption(design, fitted, winner)
    title = f"Coefficients for {target}"
    yield Table(
        "coefficients", title, SECTION, coefficients, caption, terminal_rows=25, report_rows=MOST_TERMS
    )
    yield _overall(fit, target)
    yield from _clearest_terms(coefficients)
    uneven, correlated = fit.breusch_pagan(), fit.durbin_watson()
    tests = pd.DataFrame([uneven, correlated])
    tests.insert(0, "test", ["Breusch-Pagan", "Durbin-Watson"])
    caption = (
        "Breusch-Pagan tests whether the size of the errors depends on the features. Durbin-Watson tests "
        "whether they are correlated from row to row. A small p means that they do, or are."
    )
    yield Table("error_tests", "Tests of the errors", SECTION, tests, caption)
    influence = pd.DataFrame({"row": design.rows, **fit.influence()})
    influence = influence.sort_values("cooks_distance", ascending=False, na_position="first", kind="stable")
    yield _influence(influence, winner.problem.seed)
    yield from _error_findings(
        uneven, correlated, len(design.rows), target, ", ".join(winner.problem.dataset.time)
    )
    yield from _design_findings(coefficients, influence, design)


def _rows_in_order(winner: Winner) -> np.ndarray:
    """Those of positive weight; by time where there is one, as the test of correlated errors needs."""
    dataset, weights = winner.problem.dataset, winner.problem.truth.weights
    rows = training_rows(winner.problem)
    rows = rows if weights is None else rows[weights[rows] > 0]
    return rows[dataset.time_steps[rows].argsort(kind="stable")] if dataset.time else rows


def _design(fitted: Fitted, winner: Winner, rows: np.ndarray) -> Design:
    """A level that comes after its fellows is dropped exactly when they and the intercept determine it."""
    features = fitted.training_features(winner, rows)
    features = np.asarray(features.toarray() if sparse.issparse(features) else features, dtype=float)
    meanings = fitted.meanings(range(features.shape[1]))
    levels: dict[str | None, list[int]] = {}
    for position, meaning in enumerate(meanings):
        if meaning.level is not None:
            levels.setdefault(meaning.column, []).append(position)
    keys = np.arange(len(meanings), dtype=float)
    for positions in levels.values():
        keys[positions[0]] = positions[-1] + 0.5
    places = np.argsort(keys)
    references = frozenset(positions[0] for positions in levels.values() if len(positions) > 1)
    return Design(
        rows=rows,
        features=features[:, places],
        meanings=[meanings[place] for place in places],
        places=places,
        references=references,
        polynomial=to_column_units(fitted),
    )


def _coefficients(fit: LeastSquares, design: Design) -> pd.DataFrame:
    kept = fit.kept[fit.intercept :] - fit.intercept
    scales, offsets = np.array([(m.scale, m.offset) for m in design.meanings]).T[:, kept]
    # The first line undoes the centring, which gives even a model without an intercept a constant.
    contrasts = np.vstack([np.r_[1.0, -offsets / scales], np.diag(np.r_[1.0, 1 / scales])[1:]])
    contrasts, places = contrasts[:, 1 - fit.intercept :], np.r_[-1, design.places[kept]]
    if design.polynomial is not None:
        contrasts = design.polynomial[np.ix_(places + 1, places + 1)] @ contrasts
    used = np.count_nonzero(contrasts, axis=1) > 0
    frame = pd.DataFrame(fit.estimates(contrasts[used]), index=places[used])
    frame.insert(4, "vif", pd.Series(variance_inflation(design.features[:, kept]), index=places[1:]))
    names = {-1: INTERCEPT} if used[0] else {}
    names |= sorted(zip(design.places.tolist(), (meaning.name for meaning in design.meanings), strict=True))
    if design.polynomial is not None and used[0] and not design.polynomial[1].any():
        del names[0]  # the polynomial step's constant term, which is part of the intercept
    frame = frame.reindex(list(names))
    frame.insert(0, "term", list(names.values()))
    dropped = frame["estimate"].isna()
    frame.loc[dropped, "term"] += np.where(frame.index[dropped].isin(design.references), REFERENCE, ALIASED)
    return frame


def _caption(design: Design, fitted: Fitted, winner: Winner) -> str:
    units = "per unit of each column"
    if design.polynomial is None and any(meaning.derived for meaning in design.meanings):
        units = "per unit of the features that the steps made"
    caption = f"Fitted on {len(design.rows):,} training rows, {units}; `low` and `high` bound a 95% interval."
    if design.references:
        caption += " A level is measured against its column's reference level."
    selected = any(hasattr(stage, "get_support") for stage in fitted.stages)
    if selected or any(map(is_cross_fitted, fitted.groups)):
        caption += (
            " Features were selected or target-encoded on the same rows, which can make p-values too small."
        )
    if winner.problem.dataset.group:
        caption += " The tests take the rows as independent, which those of one group are not."
    return caption


def _overall(fit: LeastSquares, target: str) -> Table:
    test = fit.f_test()
    figures = {
        "residual_standard_error": np.sqrt(fit.variance),
        "df": fit.degrees_of_freedom,
        "r2": fit.r2,
        "adjusted_r2": fit.adjusted_r2,
        "f": test.statistic,
        "p": test.p,
    }
    caption = (
        f"Errors are in the units of {target}. F tests whether all the features together explain anything."
    )
    title = "Least squares on the training rows"
    return Table("least_squares", title, SECTION, pd.DataFrame([figures]), caption, terminal_rows=1)


def _clearest_terms(coefficients: pd.DataFrame) -> Iterator[Table]:
    slopes = coefficients.loc[coefficients.index >= 0, ["term", "t"]].dropna()
    frame = slopes.sort_values("t", ascending=False, key=abs, kind="stable").head(TERMS_DRAWN)
    caption = "Each coefficient divided by its standard error. A term with no effect seldom goes beyond ±2."
    if len(frame) > 1:
        chart = Chart("bars", "t", "term", x_label="t")
        yield Table("clearest_terms", "Clearest terms", SECTION, frame, caption, chart, report_rows=0)


def _influence(frame: pd.DataFrame, seed: int) -> Table:
    caption = (
        "Cook's distance is how much the fit would change without a row. It is largest for rows with both "
        "unusual features (high leverage) and a large residual."
    )
    if len(frame) > MOST_DOTS:
        top = MOST_DOTS // 10
        caption += f" The {top} most influential of {len(frame):,} are drawn, with a sample of the rest."
        frame = pd.concat([frame[:top], frame[top:].sample(MOST_DOTS - top, random_state=seed)])
    chart = Chart(
        "scatter",
        "leverage",
        "standardised_residual",
        "cooks_distance",
        x_label="Leverage",
        y_label="Standardised residual",
        value_label="Cook's distance",
    )
    return Table("influence", "Leverage and influence", SECTION, frame, caption, chart, report_rows=5)


def _error_findings(
    uneven: ModelTest, correlated: ModelTest, rows: int, target: str, time: str | None
) -> Iterator[Finding]:
    if uneven.p < LEVEL and uneven.statistic / rows > LEAST_UNEVEN_R2:
        remedy = " If they grow with the target, try `target_transform: log`."
        yield Finding(
            "uneven-errors",
            f"The size of the errors depends on the features (Breusch-Pagan {uneven.statistic:,.1f}, "
            f"{p_value_text(uneven.p)}), so the coefficients' standard errors and p-values are unreliable."
            + ("" if target.startswith("log(") else remedy),
        )
    if correlated.p < LEVEL and abs(correlated.statistic - 2) > LEAST_DURBIN_WATSON_GAP:
        remedy = "Score with `scheme: time_series`." if time else "If that order is time, set `dataset.time`."
        yield Finding(
            "correlated-errors",
            f"Errors are correlated from row to row, in order of {time or 'the file'} (Durbin-Watson "
            f"{correlated.statistic:.2f}, where 2 is none; {p_value_text(correlated.p)}), so the "
            f"coefficients' standard errors are unreliable. {remedy}",
        )


def _design_findings(
    coefficients: pd.DataFrame, influence: pd.DataFrame, design: Design
) -> Iterator[Finding]:
    # Levels inflate each other whenever their reference is rare, which does no harm.
    levels = Counter(meaning.column for meaning in design.meanings if meaning.level is not None)
    shared = [
        meaning.name
        for meaning in design.meanings
        if meaning.level is not None and levels[meaning.column] > 2
    ]
    inflated = coefficients[(coefficients["vif"] > HIGH_INFLATION) & ~coefficients["term"].isin(shared)]
    inflated = inflated.sort_values("vif", ascending=False)
    dropped = coefficients["term"][coefficients["estimate"].isna()]
    aliased = [term.removesuffix(ALIASED) for term in dropped if term.endswith(ALIASED)]
    problems = []
    if len(inflated):
        worst = listed(
            f"{term} ({vif:,.0f})" for term, vif in zip(inflated["term"], inflated["vif"], strict=True)
        )
        problems.append(f"Variance inflation is above {HIGH_INFLATION} for {worst}.")
    if aliased:
        problems.append(
            f"No coefficient is given for {listed(aliased)}, which can be computed from earlier terms."
        )
    if problems:
        advice = "The data cannot tell their effects apart. Drop some of them, or use ridge."
        named = {*inflated["term"], *aliased}
        columns = [meaning.column for meaning in design.meanings if meaning.name in named and meaning.column]
        yield Finding("inflated-variance", " ".join([*problems, advice]), list(dict.fromkeys(columns)))
    heavy = influence["row"][~(influence["cooks_distance"] <= 1)]
    if len(heavy):
        yield Finding(
            "influential-rows",
            "Single rows decide some coefficients (Cook's distance above 1, or leverage 1): "
            f"{listed(heavy)}, counting from 0. Check them for wrong values and for levels that occur once.",
        )


def _untested(reason: str) -> Finding:
    return Finding("not-explained", f"The coefficients have no standard errors or tests: {reason}.")
