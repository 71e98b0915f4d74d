"""The score of a row of timings, and of a run."""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# Stands in for a size, in the row that times each engine's preparation.
PREPARATION = "(start-up, compile)"


@dataclass
class Score:
    ours: float | str  # seconds, or why there are none
    peer: str
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return 0.0 if isinstance(self.ours, str) else self.peer_seconds / self.ours


def score(row: Mapping[str, float | str]) -> Score | None:
    """Sets the first of isobit's engines against the fastest peer, if the row has both."""
    ours = [cell for engine, cell in row.items() if engine.startswith("isobit")]
    peers = {engine: c for engine, c in row.items() if isinstance(c, float) and not engine.startswith("isobit")}
    return Score(ours[0], *min(peers.items(), key=lambda peer: peer[1])) if ours and peers else None


def mean_ratio(scores: Sequence[Score]) -> float:
    """The geometric mean, which is 0 if isobit fails any row."""
    ratios = [score.ratio for score in scores]
    return statistics.geometric_mean(ratios) if all(ratios) else 0.0


def summary(scores: Sequence[Score]) -> str:
    ratios = [score.ratio for score in scores]
    return (
        f"{mean_ratio(scores):.2f}x the fastest peer over {len(ratios)} rows; worst row {min(ratios):.2f}x; "
        f"{ratios.count(0.0)} rows fail"
    )
