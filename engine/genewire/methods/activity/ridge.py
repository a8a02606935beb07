"""One ridge regression of the genes' changes on all regulons, so that overlapping ones compete.

With ``z`` the genes' standardised changes and ``X`` the regulons, ``z = X a + e``. The other
regulators' activities count as noise of variance ``1 / penalty``. A regulator's score is then its
score test in a mixed model, as for one variant among all others in genetics (Kang et al. 2010)::

    S = I + X X' / penalty,    score = x' S^-1 z / sqrt(x' S^-1 x)

A gene with many regulators has more noise, and weighs less.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.sparse import csr_array

from genewire.arrays import BoolArray, FloatArray, IntArray, SingleArray
from genewire.methods.activity.regulons import Regulons

_PENALTY = 1500.0
# A target with this many regulators has twice the noise.
_HUB_DEGREE = 50.0
# No gene counts for more than this many standard deviations, so that none carries a regulon alone.
_CLIP = 6.0
# Genes' changes have heavy tails, and so has the score of a regulon that is not much larger.
_HEAVY_TAILED_SIZE = 8.0
# With fewer regulators, the targets are no background for each other.
_MANY_REGULATORS = 100
_DENSE_SHARE, _GENES_AT_ONCE = 0.002, 4_000


@dataclass(frozen=True, eq=False)
class Ridge:
    regulons: csr_array
    """Regulators by weighted genes."""
    solve: SingleArray
    """From the regulons' sums to their scores."""
    information: FloatArray
    """``x' S^-1 x``: about the number of targets that a regulator has to itself."""

    @classmethod
    def of(cls, regulons: csr_array, intercept: FloatArray) -> Self:
        shared = regulons @ intercept
        gram = _gram(regulons) - shared @ shared.T
        gram[np.diag_indices_from(gram)] += _PENALTY
        inverse = scipy.linalg.inv(gram, assume_a="pos")
        information = np.maximum(_PENALTY * (1 - _PENALTY * inverse.diagonal()), 1e-6)
        solve = _PENALTY * inverse / np.sqrt(information)[:, None]
        return cls(regulons.astype(np.float32), solve.astype(np.float32), information)

    def scores(self, changes: SingleArray) -> SingleArray:
        """Regulators by columns, of what ``RegulonModel.adjust`` gives."""
        return np.asarray(self.solve @ (self.regulons @ changes))

    def damping(self, half_size: float = _HEAVY_TAILED_SIZE) -> SingleArray:
        """For each regulator, a factor that halves a score's variance at so many targets."""
        return np.sqrt(self.information / (self.information + half_size), dtype=np.float32)

    @cached_property
    def correlations(self) -> SingleArray:
        """Between different regulators' scores, through the targets that they share."""
        return np.asarray(self.solve * (-_PENALTY / np.sqrt(self.information)), np.float32)


class RegulonModel:
    """The regression on the genes that it needs, with and without the edges' signs."""

    def __init__(self, regulons: Regulons, expressed: BoolArray | None = None) -> None:
        """With ``expressed``, only those genes and the edges that reach them count."""
        self.regulons, n_genes = regulons, len(regulons.genes)
        used = np.full(n_genes, len(regulons.names) < _MANY_REGULATORS)
        used[regulons.target] = used[regulons.own_genes[regulons.own_genes >= 0]] = True
        if expressed is not None:
            used = used & expressed if (used & expressed).any() else expressed
        self.rows: IntArray = np.flatnonzero(used)
        places = np.append(np.where(used, np.cumsum(used) - 1, -1), -1)
        self.own_rows, self.target_rows = places[regulons.own_genes], places[regulons.target]

        degree = np.bincount(regulons.target, regulons.strength**2, n_genes)[self.rows]
        weights = 1 / np.sqrt(1 + np.square(degree / _HUB_DEGREE))
        self.weights = (weights / np.sqrt(np.mean(weights**2))).astype(np.float32)[:, None]
        self._basis = self.weights / np.float32(np.sqrt(len(weights)))
        self.usual_sign = np.where(np.bincount(regulons.regulator, regulons.sign) < 0, -1, 1)
        self.edge_signs = np.where(
            regulons.sign, regulons.sign, self.usual_sign[regulons.regulator]
        )

    @cached_property
    def unsigned(self) -> Ridge:
        return self._ridge(self.regulons.weight)

    @cached_property
    def signed(self) -> Ridge:
        if (self.edge_signs > 0).all():
            return self.unsigned
        return self._ridge(self.regulons.weight * self.edge_signs)

    def adjust(self, changes: NDArray[np.floating]) -> SingleArray:
        """Genes by columns, weighted and centred."""
        weighted: SingleArray = np.multiply(changes, self.weights, dtype=np.float32)
        weighted -= self._basis @ (self._basis.T @ weighted)
        return weighted

    def standardise(self, changes: NDArray[np.floating]) -> SingleArray:
        """Adjusted, with a mean square of 1 in each column."""
        adjusted = self.adjust(changes)
        adjusted /= _root_mean_square(adjusted)
        return adjusted

    def _ridge(self, entries: FloatArray) -> Ridge:
        edges = self.target_rows >= 0
        ends = self.regulons.regulator[edges], self.target_rows[edges]
        shape = len(self.regulons.names), len(self.rows)
        matrix = csr_array((entries[edges] * self.weights[ends[1], 0], ends), shape=shape)
        return Ridge.of(matrix, self._basis.astype(np.float64))


def _gram(regulons: csr_array) -> FloatArray:
    """A sparse product takes a gene's regulators pair by pair, which is slow for ChIP libraries."""
    n_regulators, n_genes = regulons.shape
    pairs = np.square(np.bincount(regulons.indices), dtype=np.float64).sum()
    if pairs < _DENSE_SHARE * n_regulators**2 * n_genes:
        return np.asarray((regulons @ regulons.T).toarray())
    by_gene, gram = regulons.T.tocsr().astype(np.float32), np.zeros((n_regulators, n_regulators))
    for start in range(0, n_genes, _GENES_AT_ONCE):
        block = by_gene[start : start + _GENES_AT_ONCE].toarray()
        gram += block.T @ block
    return gram


def clipped(changes: NDArray[np.floating]) -> SingleArray:
    """Each column about its mean, in standard deviations, with the far tails drawn in."""
    centred: SingleArray = np.subtract(changes, changes.mean(axis=0), dtype=np.float32)
    centred /= _root_mean_square(centred)
    return np.clip(centred, -_CLIP, _CLIP, out=centred)


def _root_mean_square(columns: SingleArray) -> SingleArray:
    """Never zero, so that a flat column stays flat."""
    squares = np.einsum("gc,gc->c", columns, columns) / np.float32(len(columns))
    return np.asarray(np.sqrt(np.maximum(squares, np.float32(1e-12))))
