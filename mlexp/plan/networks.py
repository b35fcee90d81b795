"""What to say of a run's pretrained networks before any of them is downloaded or run."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mlexp.config.experiment import Experiment
from mlexp.core.fit import Split
from mlexp.data.media import MEDIA_TYPES
from mlexp.estimators.pretrained.hub import Checkpoint
from mlexp.extras import why_unavailable
from mlexp.pipelines.automatic_features import PLAIN_MEDIA_FEATURES
from mlexp.pipelines.candidate import Candidate


def networks_of(candidates: list[Candidate]) -> dict[Checkpoint, int]:
    """Each network that the candidates use, and how many bytes of it are yet to be downloaded."""
    users = [user for one in candidates for blueprint in one.blueprints for user in blueprint.pretrained]
    by_name = {(user.model, user.revision): user for user in users}
    return {
        Checkpoint(name, str(revision)): user.bytes_to_download for (name, revision), user in by_name.items()
    }


def with_revisions(experiment: Experiment, networks: Iterable[Checkpoint]) -> Experiment:
    """The experiment with these networks pinned, so that its config gives the same numbers after an update.

    A folder has no earlier revision to go back to. A network at two revisions has them in the config already.
    """
    commits: dict[str, set[str]] = {}
    for network in networks:
        if not Path(network.name).is_dir():
            commits.setdefault(network.name, set()).add(network.revision)
    revisions = {name: found.pop() for name, found in commits.items() if len(found) == 1}
    return experiment.with_section("revisions", experiment.revisions | revisions) if revisions else experiment


def notes_on_networks(candidates: list[Candidate], splits: Sequence[Split]) -> Iterator[str]:
    """Names each network, any download and the time of fine-tuning."""
    for network, size in networks_of(candidates).items():
        download = f" It will be downloaded from Hugging Face, once: {size / 1e6:,.0f} MB." if size else ""
        yield f"Network: {network.name}, at revision {network.revision[:12]}.{download}"

    for candidate in candidates:
        if candidate.blueprints[0].entry.is_slow:
            minutes = max(1, round(candidate.blueprints[0].seconds(splits[len(splits) // 2]) / 60))
            count = "the split" if len(splits) == 1 else f"each of {len(splits):,} splits"
            yield (
                f"Without a GPU, fine-tuning {candidate.name} takes about {minutes:,} min for {count}, "
                "and about as long for any refit on all the rows."
            )

    first = candidates[0].blueprints[0]
    types = first.problem.dataset.types
    kinds = {types[name] for choice in first.chosen for name in choice.columns}
    for kind in sorted(kinds & MEDIA_TYPES.keys()):
        plain = PLAIN_MEDIA_FEATURES[kind]
        if remedy := why_unavailable("deep"):
            yield f"The extra `deep` brings networks, which usually do far better than {plain}. {remedy}"
        else:
            yield f"To see what the network adds, use --set 'features={{grid: [{plain}, embeddings]}}'."
