"""The columns that a model must not learn from: those that give the target away, and identifiers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from mlexp.errors import listed
from mlexp.page import Finding
from mlexp.plan.diagnose import leaks
from mlexp.plan.diagnose.identifiers import find_identifiers
from mlexp.plan.diagnose.likeness import Evidence
from mlexp.plan.diagnose.serials import find_serials
from mlexp.stats.column import Column

LEFT_OUT = "Left out of automatic features; to keep a column, give its type under dataset.types."
KEPT = "Kept, as the config asks, so scores may not hold on new rows."


@dataclass(frozen=True)
class Suspects:
    """Columns by name, each with the reason to suspect it."""

    leaks: dict[str, str]
    identifiers: dict[str, str]
    holding_names: list[str]
    """The identifiers that hold names, and not numbers or codes."""
    kept: Collection[str]
    """The columns that the config asks for, which are never left out."""

    @property
    def left_out(self) -> dict[str, str]:
        """The suspects that automatic features must not use."""
        reasons = self.leaks | self.identifiers
        return {name: reason for name, reason in reasons.items() if name not in self.kept}

    def without(self, column: str | None) -> Suspects:
        """The others, once this column has a role of its own."""
        return replace(
            self,
            leaks={name: reason for name, reason in self.leaks.items() if name != column},
            identifiers={name: reason for name, reason in self.identifiers.items() if name != column},
        )

    def findings(self, code: str, reasons: dict[str, str], unread: set[str]) -> Iterator[Finding]:
        """One finding for the columns of `reasons` that are left out, and one for those that are kept."""
        for is_kept, action in ((False, LEFT_OUT), (True, KEPT)):
            if names := [name for name in reasons if (name in self.kept) == is_kept and name not in unread]:
                facts = listed(f"{name!r} {reasons[name]}" for name in names)
                yield Finding(code, f"{facts}. {action}", names)


def find_suspects(
    inputs: list[Column],
    targets: list[Column],
    evidence: Evidence | None,
    *,
    time: list[str],
    kept: Collection[str],
) -> Suspects:
    """Without `evidence`, the targets are only searched for copies."""
    leaking = leaks.find_copies(inputs, targets)
    if evidence:
        leaking = leaks.find_filled_afterwards(inputs, targets) | leaking
    others = [column for column in inputs if column.name not in leaking and column.name not in time]

    identifiers = {}
    if evidence:
        for column in find_serials(others, evidence):
            identifiers[column.name] = "only runs along a file that is sorted by the target"
    kinds = find_identifiers(others)
    for column, kind in kinds.items():
        counts = f"{column.distinct:,} distinct {kind} in {len(column):,} rows"
        identifiers[column.name] = f"identifies rows ({counts})"
    holding_names = [column.name for column, kind in kinds.items() if kind == "names"]
    return Suspects(leaking, identifiers, holding_names, kept)
