"""How many clusters there are, and how the winner's lie."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlexp import sections
from mlexp.core.predictions import UNLABELLED, Predictions
from mlexp.page import Chart, Finding, Table
from mlexp.registry.schemes import SCHEMES
from mlexp.stats.column import columns_of
from mlexp.stats.projection import principal_components
from mlexp.views.cluster_profiles import SECTION, cluster_names, distinguishing_features
from mlexp.views.grid import CLUSTER_COUNTS, parameter
from mlexp.views.inspection.fitted import Fitted

if TYPE_CHECKING:
    from mlexp.results.fits import StudyFits
    from mlexp.results.winner import Winner

MOST_CLUSTERS_DRAWN = 12
MOST_CELLS_A_SIDE = 50
MOST_DOTS = 3000
MOST_LEAVES = 1000
TERMINAL_CLUSTERS = 20
TERMINAL_FEATURES = 3
ELBOW_ADVICE = (
    "Inertia is the sum of the squared distances from each row to its cluster's mean. More clusters always "
    "lower it, so look for the bend, after which they help little."
)
PEAK_ADVICE = "The silhouette is high where clusters are well apart, so look for the peak."


def views(winner: Winner) -> Iterator[Table | Finding]:
    """The winner's clusters: their sizes, quality and distinguishing features."""
    problem, study_fits, model = winner.problem, winner.study_fits, winner.model
    rows, predictions = study_fits.splits[0].held_out, winner.candidate.fits[0].held_out
    assert predictions is not None
    if model is not None and SCHEMES[study_fits.scheme].holds_rows_out:
        # Cluster 0 of one split has nothing to do with cluster 0 of the next, so describe the final model.
        rows = problem.dataset.parts["train"]
        predictions = study_fits.task.predict(model[-1], _features(winner, rows), study_fits.truth)
    labels = predictions.values
    read = problem.columns if model is None else Fitted.of(model).columns()
    columns = columns_of(problem.dataset, read, all_parts=True)
    profiles = distinguishing_features([column[rows] for column in columns], labels)
    yield sizes(predictions, profiles.frame)
    yield from unlike_features(study_fits)
    yield from curves(study_fits)
    yield from silhouette_plot(predictions)
    if model is not None:
        drawn = np.random.default_rng(study_fits.seed).permutation(len(rows))[:MOST_DOTS]
        features = _features(winner, rows[drawn])
        yield from projection(features, rows[drawn], labels[drawn], len(rows))
        yield from dendrogram(model[-1], features)
    if len(profiles.frame):
        yield profiles
    if study_fits.truth.names and (known := study_fits.truth.known[rows]).any():
        yield against_classes(labels[known], study_fits.truth.values[rows][known], study_fits.truth.names)


def _features(winner: Winner, rows: np.ndarray) -> Any:
    assert winner.model is not None
    return winner.model[:-1].transform(winner.problem.dataset.frame.iloc[rows])


def sizes(predictions: Predictions, profiles: pd.DataFrame) -> Table:
    """Each cluster's size, mean silhouette and strongest features."""
    widths = pd.Series(predictions.per_row["silhouette"]).groupby(predictions.values)
    frame = pd.DataFrame({"rows": widths.size(), "silhouette": widths.mean()})
    frame = frame.sort_index(key=lambda labels: labels.where(labels != UNLABELLED, labels.max() + 1))
    frame.insert(0, "cluster", cluster_names(frame.index.to_numpy()))
    frame.insert(2, "share", frame["rows"] / len(predictions))
    strongest = profiles.groupby("cluster").head(TERMINAL_FEATURES).groupby("cluster")["mark"].agg("; ".join)
    frame["marks"] = [strongest.get(cluster, "") for cluster in frame["cluster"]]
    noise = np.count_nonzero(predictions.values == UNLABELLED)
    caption = f"{len(frame) - bool(noise):,} found among {len(predictions):,} rows."
    if noise:
        caption += f" {noise:,} rows are noise, and count as the worst case in every score."
    measured = np.count_nonzero(~np.isnan(predictions.per_row["farthest_own"]))
    if measured < len(predictions) - noise:
        caption += (
            f" The silhouette and the Dunn index are estimated from a random {measured:,} rows, each "
            "compared with all the others. The true Dunn index may be lower."
        )
    return Table(
        "clusters", "Clusters", sections.FIRST_SCREEN, frame, caption, terminal_rows=TERMINAL_CLUSTERS
    )


def unlike_features(study_fits: StudyFits) -> Iterator[Finding]:
    """A finding if candidates are ranked by distances in different feature spaces."""
    axes = {key for candidate in study_fits.candidates for key in (*candidate.settings, *candidate.tuning)}
    metric = study_fits.metrics[0]
    if not metric.needs_target and any(not key.startswith("model") for key in axes):
        yield Finding(
            "unlike-features",
            f"{metric.name} is measured on each candidate's own features, and those differ. Fewer dimensions "
            "score higher without better clusters. Compare within one set of features, or against a target.",
        )


def curves(study_fits: StudyFits) -> Iterator[Table]:
    """A line for each set of candidates that differ only in their number of clusters."""
    points = []
    for candidate in study_fits.candidates:
        settings = dict(candidate.settings)
        counts = [settings.pop(key) for key in CLUSTER_COUNTS if key in settings]
        if candidate.error or not counts or not isinstance(counts[0], int):
            continue
        others = [f"{parameter(key)}={value}" for key, value in settings.items() if key != "model"]
        for fit in candidate.fits:
            assert fit.held_out is not None
            measures = pd.DataFrame(fit.held_out.per_row)
            scores = measures["squared_distance"].sum(), measures["silhouette"].mean()
            points.append((", ".join([str(settings["model"]), *others]), counts[0], *scores))
    frame = pd.DataFrame(points, columns=["model", "clusters", "inertia", "silhouette"])
    frame = frame.groupby(["model", "clusters"], as_index=False).mean()
    frame = frame[frame["model"].duplicated(keep=False)]
    if frame.empty:
        return
    for name, title, score, advice in [
        ("elbow", "Elbow curve", "inertia", ELBOW_ADVICE),
        ("silhouette_curve", "Silhouette by number of clusters", "silhouette", PEAK_ADVICE),
    ]:
        chart = Chart("lines", "clusters", score, "model", x_label="Clusters", y_label=score.capitalize())
        yield Table(name, title, SECTION, frame[["model", "clusters", score]], advice, chart, report_rows=0)


def silhouette_plot(predictions: Predictions) -> Iterator[Table]:
    """The silhouette of each row, cluster by cluster."""
    frame = pd.DataFrame({"cluster": predictions.values, "silhouette": predictions.per_row["silhouette"]})
    frame = frame.dropna().sort_values(["cluster", "silhouette"], ascending=[True, False])
    if frame.empty:
        return
    mean, step = frame["silhouette"].mean(), -(-len(frame) // MOST_DOTS)
    names = _legend_names(frame["cluster"].to_numpy())
    frame = frame.assign(cluster=names, position=range(len(frame)), zero=0)[::step]
    caption = (
        "A row's silhouette is near 1 if it lies well inside its cluster, and below 0 if it is nearer to "
        "another. Each cluster's rows are sorted from high to low."
    )
    chart = Chart(
        "lines",
        "position",
        "silhouette",
        "cluster",
        low="zero",
        high="silhouette",
        x_label="Rows",
        y_label="Silhouette",
        guides={"mean": mean},
    )
    yield Table("silhouettes", "Silhouette plot", SECTION, frame, caption, chart, report_rows=0)


def projection(features: Any, rows: np.ndarray, labels: np.ndarray, total: int) -> Iterator[Table]:
    """The rows on the first two principal components, coloured by cluster."""
    if min(features.shape) < 2 or not abs(features.max(axis=0) - features.min(axis=0)).max():
        return
    components = principal_components(sparse.csr_array(features) if sparse.issparse(features) else features)
    first, second = components.scores.T
    frame = pd.DataFrame({"row": rows, "cluster": _legend_names(labels), "pc1": first, "pc2": second})
    caption = "The winner's features on their first two principal components."
    if len(rows) < total:
        caption += f" A random {len(rows):,} of {total:,} rows."
    x_label, y_label = (
        f"Component {number} ({share:.0%} of the variance)"
        for number, share in enumerate(components.explained, start=1)
    )
    chart = Chart("scatter", "pc1", "pc2", "cluster", x_label=x_label, y_label=y_label)
    frame = frame.iloc[np.lexsort((rows, labels, labels == UNLABELLED))]
    yield Table("cluster_projection", "Clusters in the plane", SECTION, frame, caption, chart, report_rows=0)


def dendrogram(estimator: Any, features: Any) -> Iterator[Table]:
    """The winner's own merges if it has any, and otherwise Ward's as a second opinion."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform
    from sklearn.metrics.pairwise import euclidean_distances

    if hasattr(estimator, "distances_") and len(estimator.children_) == len(estimator.labels_) - 1:
        counts = [1] * len(estimator.labels_)
        for left, right in estimator.children_.tolist():
            counts.append(counts[left] + counts[right])
        merges = np.column_stack(
            [estimator.children_, estimator.distances_, counts[len(estimator.labels_) :]]
        )
        caption = f"The winner's merges, by {estimator.linkage} linkage."
    elif features.shape[0] > 1:
        merges = linkage(squareform(euclidean_distances(features[:MOST_LEAVES]), checks=False), "ward")
        caption = (
            f"The winner has no tree of its own, so as a second opinion, {len(merges) + 1:,} rows were "
            "merged by Ward's linkage on the same features."
        )
    else:
        return
    frame = pd.DataFrame(merges, columns=["left", "right", "height", "size"])
    frame = frame.astype({"left": int, "right": int, "size": int})
    caption += " A long branch means that its group is far from the others."
    yield Table("dendrogram", "Dendrogram", SECTION, frame, caption, Chart("dendrogram"), report_rows=0)


def against_classes(labels: np.ndarray, classes: np.ndarray, names: tuple[str, ...]) -> Table:
    """How many rows of each known class fall in each cluster."""
    frame = pd.crosstab(labels, classes).rename(columns=dict(enumerate(names))).rename_axis(columns=None)
    frame.insert(0, "cluster \\ class", cluster_names(frame.index.to_numpy()), allow_duplicates=True)
    is_drawn = max(frame.shape) <= MOST_CELLS_A_SIDE
    chart = Chart("confusion", x_label="Class", y_label="Cluster") if is_drawn else None
    caption = "The classes were not used to make the clusters."
    return Table("cluster_classes", "Clusters against classes", SECTION, frame, caption, chart, report_rows=0)


def _legend_names(labels: np.ndarray) -> np.ndarray:
    """Of more clusters than can be told apart by colour, the smaller share a name."""
    largest = pd.Series(labels[labels != UNLABELLED]).value_counts().index[:MOST_CLUSTERS_DRAWN]
    return np.where(np.isin(labels, [*largest, UNLABELLED]), cluster_names(labels), "smaller clusters")
