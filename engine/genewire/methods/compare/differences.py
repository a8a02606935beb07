"""A permutation test of whether two groups differ in the correlation along each edge.

An edge was fitted because its genes looked linked in one of the groups, so on mere noise it looks
different in the other. The null therefore covers every pair that the fits could have chosen. An
edge's q-value is the number of such pairs that differ as much once the labels are permuted, over
the number of edges that do. However the edges were chosen, no more of them can be false.

Differences of Fisher's z are handled as ``tanh |z1 - z2| = |r1 - r2| / (1 - r1 r2)``, which needs
no logarithm, and are counted in fine bins.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from genewire.arrays import BoolArray, FloatArray, IntArray, SingleArray
from genewire.jit import kernel
from genewire.methods.compare.document import DifferenceBin
from genewire.stages import Columns, Runner, Stage
from genewire.stats.fdr import permutation_q_values
from genewire.stats.rows import correlation_rows

_BINS = 4096
# Keeps correlations off 1, where z is infinite.
_SHRINK = 0.9995
_BLOCK = 512
_BLOCK_VALUES = 1_000_000
_SHOWN_BINS = 40


@dataclass(frozen=True, eq=False)
class Scores:
    """The possible regulators and the possible targets, each by observations."""

    regulators: SingleArray
    targets: SingleArray
    stratum: IntArray

    def directions(self, members: BoolArray) -> tuple[SingleArray, SingleArray]:
        """Rows whose products are the correlations within a group."""
        stratum = self.stratum[members]
        regulators, targets = self.regulators[:, members], self.targets[:, members]
        return correlation_rows(regulators, stratum), correlation_rows(targets, stratum)

    def correlations(self, members: BoolArray, source: IntArray, target: IntArray) -> FloatArray:
        regulators, targets = self.directions(members)
        n_parts = 1 + len(source) * regulators.shape[1] // _BLOCK_VALUES
        parts = np.array_split(np.stack([source, target]), n_parts, axis=1)
        products = [np.vecdot(regulators[rows], targets[columns]) for rows, columns in parts]
        return np.asarray(np.clip(np.concatenate(products), -1, 1), dtype=np.float64)

    def tally(self, in_first: BoolArray) -> IntArray:
        """All pairs, by the bin of their difference under one arrangement."""
        (x1, y1), (x2, y2) = self.directions(in_first), self.directions(~in_first)
        counts = np.zeros(_BINS, dtype=np.int64)
        for row in range(0, len(x1), _BLOCK):
            for column in range(0, len(y1), _BLOCK):
                rows, columns = slice(row, row + _BLOCK), slice(column, column + _BLOCK)
                _tally(x1[rows] @ y1[columns].T, x2[rows] @ y2[columns].T, counts)
        return counts


@dataclass(frozen=True, eq=False)
class Differences:
    """The tested edges against the pooled null."""

    first: FloatArray
    second: FloatArray
    null: IntArray
    n_permutations: int

    @property
    def size(self) -> FloatArray:
        """The absolute difference of Fisher's z."""
        first, second = np.arctanh(_SHRINK * np.stack([self.first, self.second]))
        return np.asarray(np.abs(first - second))

    @property
    def p_values(self) -> FloatArray:
        at_least = np.cumsum(self.null[::-1])[::-1]
        return np.asarray((at_least[self._bins] + 1) / (self.null.sum() + 1))

    @property
    def q_values(self) -> FloatArray:
        """The observed arrangement counts as one more, so none is below one over their number."""
        bins = np.arange(_BINS, dtype=np.float64)
        return permutation_q_values(
            bins[self._bins], bins, self.n_permutations, null_counts=self.null, count_observed=True
        )

    def histogram(self) -> list[DifferenceBin]:
        middles = np.arctanh((np.arange(_BINS) + 0.5) / _BINS)
        bounds = np.linspace(0, max(self.size.max(), middles[self.null > 0].max()), _SHOWN_BINS + 1)
        null = np.histogram(middles, bounds, weights=self.null / self.null.sum())[0]
        edges = np.histogram(self.size, bounds)[0]
        return [
            DifferenceBin(start=start, end=end, null_share=max(share, 0), n_edges=count)
            for start, end, share, count in zip(bounds, bounds[1:], null, edges, strict=False)
        ]

    @property
    def _bins(self) -> IntArray:
        return (np.tanh(self.size) * _BINS).astype(np.int64)


def pool_null(
    scores: Scores, arrange: Callable[[int], BoolArray], n_permutations: int, runner: Runner
) -> IntArray:
    """The differences of all pairs under all the arrangements, by bin."""

    def work(units: range) -> Columns:
        return {"counts": np.sum([scores.tally(arrange(unit)) for unit in units], axis=0)[None]}

    batch = 1 + n_permutations // 100
    stage = Stage(name="permuting the labels", units=n_permutations, work=work, batch=batch)
    return np.asarray(runner.map(stage)["counts"].sum(axis=0))


def permutation_seconds(n_regulators: int, n_targets: int, n_observations: int) -> float:
    per_pair = 1e-9 + 2.5e-11 * n_observations
    n_values = (n_regulators + n_targets) * n_observations
    return 2e-4 + per_pair * n_regulators * n_targets + 5e-9 * n_values


@kernel()
def _tally(first: SingleArray, second: SingleArray, counts: IntArray) -> None:
    shrink, one, n_bins = np.float32(_SHRINK), np.float32(1), np.float32(_BINS)
    bins = np.empty(first.shape[1], dtype=np.uint16)
    for row in range(len(first)):
        # Apart from the counting, the arithmetic vectorises.
        for column in range(len(bins)):
            a, b = shrink * first[row, column], shrink * second[row, column]
            bins[column] = np.int32(min(n_bins * abs(a - b) / (one - a * b), n_bins - one))
        for column in range(len(bins)):
            counts[bins[column]] += 1
