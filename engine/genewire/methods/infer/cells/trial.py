"""The likely pairs are tried again, on an even sample of the cells under the strict confounders.

1. Counts are far from Gaussian, so the products of the two genes must stand out from their own
   scatter: ``z = sum(x y) / sqrt(sum(x² y²))``. One cell that shows both genes gives 1.
2. A cell state that the sheet does not record moves regulators along with everything else. Let
   ``m`` be the sum of the other genes that follow the source ``x``, and ``h`` the share of the
   source's variance that is not the noise of counting. If the source is what ties ``m`` to the
   target ``y``, the tetrad ``k = h r(y, m) / (r(x, y) r(x, m))`` is 1. Under a hidden cause it is
   higher, by as much as the source varies on its own (Spearman 1904).
3. A regulator that few molecules show cannot displace its own targets in a regression. So a gene
   that is tied to both ends is a rival, as far as it would predict the target better without noise.
"""

from collections.abc import Sequence

import numpy as np

from genewire.arrays import IntArray
from genewire.methods.infer.cells.confounders import CellBlock
from genewire.methods.infer.cells.correlations import Correlations, narrowed, single
from genewire.methods.infer.evidence import best
from genewire.prepare.cells import Cells
from genewire.stages import Columns, Runner, Stage

_WITNESSES, _WITNESS_Z = 30, 4.0
_RIVAL_TIE, _LEAST_SIGNAL = 0.3, 0.05
_SOURCES_AT_ONCE = 64
_UNKNOWN, _TINY = 100.0, 1e-30


def try_pairs(
    source: IntArray,
    target: IntArray,
    correlations: Correlations,
    cells: Cells,
    blocks: Sequence[CellBlock],
    runner: Runner,
) -> Columns:
    """The statistics of some pairs, which are ordered by source."""
    sources = np.unique(source)

    def work(units: range) -> Columns:
        held = np.isin(source, sources[units.start : units.stop])
        pairs = source[held], target[held], correlations
        return {**_from_cells(*pairs, cells, blocks), **_rivals(*pairs)}

    name = "trying the likely pairs"
    return runner.map(Stage(name=name, units=len(sources), work=work, batch=_SOURCES_AT_ONCE))


def _from_cells(
    source: IntArray,
    target: IntArray,
    correlations: Correlations,
    cells: Cells,
    blocks: Sequence[CellBlock],
) -> Columns:
    sources, module = np.unique(source, return_inverse=True)
    ties = correlations.matrix[:, np.searchsorted(correlations.landmarks, sources)].T
    ties[np.arange(len(sources)), sources] = 0.0
    ties *= best(np.abs(ties), _WITNESSES) & (np.abs(ties) > _WITNESS_Z / np.sqrt(correlations.df))
    genes = np.union1d(np.union1d(sources, target), np.flatnonzero(ties.any(axis=0)))
    x, y, ties = np.searchsorted(genes, source), np.searchsorted(genes, target), ties[:, genes]
    scales = (1 / correlations.deviations[genes].clip(1e-6)).astype(np.float32)

    xy, scatter = np.zeros((2, len(x)))
    squares, noise, signal_variance = np.zeros((3, len(genes)))
    with_modules, some = np.zeros((len(sources), len(genes))), narrowed(cells, genes)
    for block in blocks if len(x) else ():
        shown = some.levels(block.cells)
        luck = single(correlations.counting.squares(shown, block)) * scales**2
        noise += luck.sum(axis=0)
        levels = np.ascontiguousarray((block.residuals(single(shown)) * scales).T)
        signal_variance += np.square(levels**2 - luck.T).sum(axis=1)
        products = levels[x] * levels[y]
        xy += products.sum(axis=1)
        scatter += np.vecdot(products, products)
        squares += np.vecdot(levels, levels)
        with_modules += (ties @ levels) @ levels.T

    # The target is no witness for itself.
    own, signal = ties[module, y], (squares - noise).clip(0.01 * squares)
    xm, ym = with_modules[module, x] - own * xy, with_modules[module, y] - own * squares[y]
    mm = np.vecdot(ties, with_modules)[module] - own * (2 * ym + own * squares[y])
    witnessed = np.count_nonzero(ties, axis=1)[module] > (own != 0)
    expected = xy * xm / (signal[x] + _TINY) + _TINY
    error = np.sqrt(mm.clip(0) * squares[y] / max(sum(block.df for block in blocks), 1))
    # The errors of r(x, y) and h are in proportion to the tetrad, as that of r(y, m) is not.
    relative = scatter / (xy**2 + _TINY) + signal_variance[x] / (signal[x] ** 2 + _TINY)
    return {
        "z": xy / np.sqrt(scatter + _TINY),
        "tetrad": np.where(witnessed, ym / expected, 1.0),
        "error": np.where(witnessed, error / np.abs(expected), _UNKNOWN),
        "relative_variance": relative,
    }


def _rivals(source: IntArray, target: IntArray, correlations: Correlations) -> Columns:
    """The best rival's correlation with the target over the source's, both without noise."""
    matrix, landmarks, signal = correlations.matrix, correlations.landmarks, correlations.signal
    own = matrix[target, np.searchsorted(landmarks, source)]
    gains = (1 / np.sqrt(signal[landmarks] + _LEAST_SIGNAL)).astype(np.float32)
    rivals, doubt = np.zeros(len(own)), 2 / np.sqrt(correlations.df)
    for at, (x, y, tie) in enumerate(zip(source, target, own, strict=True)):
        to_source, to_target = (np.abs(matrix[[x, y]]) - doubt) * gains / (abs(tie) + _TINY)
        tied = (matrix[x] * matrix[y] * tie > 0) & (to_source * np.sqrt(signal[y]) > _RIVAL_TIE)
        tied &= (landmarks != x) & (landmarks != y)
        rivals[at] = to_target.max(initial=0.0, where=tied) * np.sqrt(signal[x])
    return {"correlation": own, "rival": rivals}
