"""The one pass over the cells: each gene's correlations with the regulators and a few others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from genewire.arrays import FloatArray, IntArray
from genewire.methods.infer import settings
from genewire.methods.infer.cells.confounders import CellBlock, Levels
from genewire.methods.infer.cells.noise import CountingNoise
from genewire.prepare.cells import Cells
from genewire.stages import Columns, Runner, Stage

GENES_AT_ONCE = 4_096
# Single precision leaves about 1e-13 of the squares of a gene that the confounders explain.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Correlations:
    """Within the confounders. Arrays have a row for each gene, and zeros for a stand-in."""

    landmarks: IntArray
    """The regulators and the most variable other genes, rising."""
    matrix: Levels
    """Genes by landmarks. Those of a gene that few cells show are shrunk."""
    contrasts: Levels
    """Genes by the contrasts between cells that were asked for."""
    df: int
    deviations: FloatArray
    ranges: FloatArray
    """From zero to a gene's highest level, in its deviations."""
    detection: FloatArray
    """The share of the cells that show the gene."""
    signal: FloatArray
    """The share of its variance that is not the noise of counting."""
    counting: CountingNoise

    def of(self, genes: IntArray, landmarks: IntArray) -> FloatArray:
        return self.matrix[genes][:, np.searchsorted(self.landmarks, landmarks)].astype(np.float64)


def narrowed(cells: Cells, genes: IntArray) -> Cells:
    return replace(cells, rows=cells.rows[genes])


def single(levels: "csr_array[np.float64]") -> Levels:
    """Dense, in single precision. SciPy's own conversion would sort the values first."""
    parts = levels.data.astype(np.float32), levels.indices, levels.indptr
    return np.asarray(csr_array(parts, shape=levels.shape).toarray(), np.float32)


def correlate(
    cells: Cells,
    blocks: Sequence[CellBlock],
    contrasts: Sequence[Levels],
    landmarks: IntArray,
    n_genes: int,
    runner: Runner,
) -> Correlations:
    """``contrasts`` has each block's cells by the same columns. Stand-ins make up ``n_genes``."""
    measured = landmarks[landmarks < len(cells.rows)]
    others = np.setdiff1d(np.arange(len(cells.rows)), measured)
    order, width = np.concatenate([measured, others]), contrasts[0].shape[1]

    counting = CountingNoise.of(cells)

    def work(units: range) -> Columns:
        extra = order[max(units.start, len(measured)) : units.stop]
        some, first = narrowed(cells, np.concatenate([measured, extra])), len(measured)
        own = slice(min(units.start, first), min(units.stop, first) + len(extra))
        products = np.zeros((len(units), len(measured)), np.float32)
        contrasted = np.zeros((len(units), width), np.float32)
        whole, squares, seen, highest, noise = np.zeros((5, len(units)))
        for block, contrast in zip(blocks, contrasts, strict=True):
            shown = some.levels(block.cells)
            everything = single(shown)
            levels = everything[:, own]
            seen += np.bincount(shown.indices, minlength=len(some.rows))[own]
            noise += counting.squares(shown, block).sum(axis=0)[own]
            whole += np.einsum("cg,cg->g", levels, levels)
            highest = np.maximum(highest, levels.max(axis=0))
            block.residuals(everything)
            squares += np.einsum("cg,cg->g", levels, levels)
            products += levels.T @ everything[:, :first]
            contrasted += levels.T @ contrast
        squares[squares <= _ROUNDING * whole] = np.inf
        sums = {"squares": squares, "seen": seen, "highest": highest, "noise": noise}
        return {"products": products, "contrasted": contrasted, **sums}

    found = runner.map(
        Stage(name="reading the cells", units=len(order), work=work, batch=GENES_AT_ONCE)
    )
    seen, lengths, highest = np.zeros((3, n_genes))
    seen[order], highest[order] = found["seen"], found["highest"]
    lengths[order], lengths[len(order) :] = np.sqrt(found["squares"]), np.inf
    # Two rare genes that meet in a cell or two would otherwise correlate best of all.
    scales = (np.sqrt(seen / (seen + settings.DOUBTED_CELLS)) / lengths).astype(np.float32)
    matrix = np.zeros((n_genes, len(landmarks)), np.float32)
    matrix[order, : len(measured)] = found["products"]
    matrix *= scales[:, None]
    matrix *= scales[landmarks]
    matrix[landmarks, np.arange(len(landmarks))] = 1.0
    contrasted = np.zeros((n_genes, width), np.float32)
    contrasted[order] = found["contrasted"] * scales[order, None]
    contrasted /= np.sqrt(sum(np.einsum("ce,ce->e", each, each) for each in contrasts) + _ROUNDING)

    df, n_cells = sum(block.df for block in blocks), sum(len(block.cells) for block in blocks)
    deviations = np.where(np.isfinite(lengths), lengths, 0.0) / np.sqrt(max(df, 1))
    ranges = highest * np.sqrt(df) / lengths
    signal = np.ones(n_genes)
    signal[order] = (1 - found["noise"] / found["squares"]).clip(0.01)
    return Correlations(
        landmarks, matrix, contrasted, df, deviations, ranges, seen / n_cells, signal, counting
    )
