"""The search for each missing value's nearest genes.

Over the ``n`` samples that two genes share, with differences ``d``, the squared distance is
``sum(d^2) / n``. Shifted, it is the variance of ``d``, and the neighbour's value is moved by the
mean of ``d``.

Those sums are a matrix product less a few terms for the gaps. In single precision they give a
lower bound that rules out nearly every gene. The rest are measured directly, so the answer is
that of a plain loop, with ties going to the earlier gene.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from genewire.arrays import FloatArray, IntArray, SingleArray
from genewire.jit import kernel
from genewire.prepare.profiles import known_mean

TILE = 128
"""Genes are screened in squares of this side, which stay in the processor's cache."""
_SUMS, _SQUARES = TILE, 2 * TILE


class _Tiles(NamedTuple):
    """Genes laid out for screening."""

    filled: SingleArray
    """Tiles by samples by genes: centred and scaled values, zero in the gaps."""
    terms: SingleArray
    """Likewise, but three runs of genes: a one for each value, the values, and their squares."""
    totals: SingleArray
    """The terms, summed over the samples."""
    gap_starts: IntArray
    gaps: IntArray
    """The samples that gene ``g`` lacks are ``gaps[gap_starts[g] : gap_starts[g + 1]]``."""


@dataclass(frozen=True, eq=False)
class Donors:
    """The genes that values may be taken from."""

    values: FloatArray
    shifted: bool
    centre: float
    unit: float
    tiles: _Tiles

    @classmethod
    def of(cls, values: FloatArray, *, shifted: bool) -> Self:
        values = np.ascontiguousarray(values)
        centre = float(np.median(known_mean(values)))
        unit = float(np.nanmax(values) - np.nanmin(values)) or 1.0
        return cls(values, shifted, centre, unit, _lay_out(values, shifted, centre, unit))

    def nearest(
        self, targets: FloatArray, own_rows: IntArray, cells: tuple[IntArray, IntArray], k: int
    ) -> tuple[FloatArray, FloatArray]:
        """For up to ``TILE`` targets: cells by ``k`` distances, rising, and the values offered.

        ``cells`` are rows of ``targets``, rising, and samples. ``own_rows`` says where each target
        stands among the donors. A place that no neighbour fills is infinitely far.
        """
        tiles = _lay_out(targets, self.shifted, self.centre, self.unit)
        bounds = _screen(tiles, len(targets), self.tiles, self.shifted)
        bounds[np.arange(len(targets)), own_rows] = np.inf
        guesses = _guess_reach(bounds, k)
        rows, samples = map(np.ascontiguousarray, cells)
        starts = np.searchsorted(rows, np.arange(len(targets) + 1))
        squares, offers = _search(
            targets, self.values, self.shifted, bounds, guesses, self.unit, starts, samples, k
        )
        return np.sqrt(squares), offers


def _guess_reach(bounds: SingleArray, k: int) -> SingleArray:
    """For each target, a bound within which ``k`` donors nearly always have the sample."""
    wanted = 3 * k // 2 + 10
    if bounds.shape[1] > 32 * wanted:
        # The closest few seldom fall in one group of eight, so the groups' minima will do.
        bounds = bounds.reshape(len(bounds), 8, -1).min(axis=1)
    place = min(wanted, bounds.shape[1] - 1)
    return np.partition(bounds, place, axis=1)[:, place].copy()


def _lay_out(values: FloatArray, shifted: bool, centre: float, unit: float) -> _Tiles:
    n_tiles, n_samples = -(-len(values) // TILE), values.shape[1]
    runs = np.zeros((n_tiles, n_samples, 3, TILE), np.float32)
    for tile in range(n_tiles):
        block = values[tile * TILE : (tile + 1) * TILE]
        has = ~np.isnan(block)
        block = np.where(has, block - (known_mean(block)[:, None] if shifted else centre), 0) / unit
        runs[tile, :, :, : len(block)] = np.stack([has.T, block.T, block.T**2], axis=1)
    filled, terms = runs[:, :, 1].copy(), runs.reshape(n_tiles, n_samples, -1)
    totals = terms.sum(axis=1, dtype=np.float64).astype(np.float32)
    genes, gaps = np.nonzero(np.isnan(values))
    starts = np.searchsorted(genes, np.arange(n_tiles * TILE + 1))
    return _Tiles(filled, terms, totals, starts, np.ascontiguousarray(gaps))


@kernel()
def _screen(targets: _Tiles, n_targets: int, donors: _Tiles, shifted: bool) -> SingleArray:
    """Targets by donors: a lower bound on the squared distance; infinite if they share little."""
    bounds = np.empty((n_targets, len(donors.filled) * TILE), np.float32)
    # The padding keeps a walk across the rows from landing on the same few cache lines.
    ours = np.empty((TILE, 3 * TILE + 16), np.float32)
    theirs = np.empty((TILE, 3 * TILE + 16), np.float32)
    rounding = np.float32((donors.filled.shape[1] + 16) * 2.0**-21)
    shift, underflow = np.float32(shifted), np.float32(1e-30)
    our_total, our_square = np.empty(TILE, np.float32), np.empty(TILE, np.float32)
    for tile in range(len(donors.filled)):
        products = targets.filled[0].T @ donors.filled[tile]
        _sum_shared(targets, 0, donors, tile, ours)
        _sum_shared(donors, tile, targets, 0, theirs)
        their_sizes = donors.totals[tile, _SQUARES:]
        for target in range(n_targets):
            count, size = targets.totals[0, target], targets.totals[0, _SQUARES + target]
            # Over few samples, unrelated genes look parallel.
            fewest = np.float32(max(2.0, count / 2) if shifted else 1.0)
            row = bounds[target, tile * TILE : (tile + 1) * TILE]
            for lane in range(TILE):
                our_total[lane] = ours[lane, _SUMS + target]
                our_square[lane] = ours[lane, _SQUARES + target]
            for lane in range(len(row)):
                shared = theirs[target, lane]
                total = our_total[lane] - theirs[target, _SUMS + lane]
                square = our_square[lane] + theirs[target, _SQUARES + lane]
                square -= np.float32(2) * products[target, lane] + shift * total * total / shared
                square -= rounding * (size + their_sizes[lane]) + underflow
                row[lane] = square / (shared - shift) if shared >= fewest else np.float32(np.inf)
    return bounds


@kernel()
def _search(
    targets: FloatArray,
    donors: FloatArray,
    shifted: bool,
    bounds: SingleArray,
    guesses: SingleArray,
    unit: float,
    cell_starts: IntArray,
    samples: IntArray,
    k: int,
) -> tuple[FloatArray, FloatArray]:
    """Measure the donors within a guessed reach or, if that proves too short, within any."""
    squares, offers = np.empty((len(samples), k)), np.empty((len(samples), k))
    for target in range(len(targets)):
        first, last = cell_starts[target], cell_starts[target + 1]
        for guess in (np.float64(guesses[target]), np.inf):
            squares[first:last], offers[first:last] = np.inf, 0.0
            reach, farthest = guess, np.inf
            for donor in range(len(donors)):
                if bounds[target, donor] >= reach:
                    continue
                distance, offset = _measure(targets, target, donors, donor, shifted)
                farthest = 0.0
                for cell in range(first, last):
                    value = donors[donor, samples[cell]]
                    if distance < squares[cell, -1] and not np.isnan(value):
                        _insert(squares, offers, cell, distance, value + offset)
                    farthest = max(farthest, squares[cell, -1])
                if farthest == 0:
                    break
                reach = min(guess, farthest / unit**2)
            if farthest / unit**2 <= guess:
                break
    return squares, offers


@kernel()
def _sum_shared(
    genes: _Tiles, tile: int, others: _Tiles, other_tile: int, sums: SingleArray
) -> None:
    """For each of the other genes: a tile's terms, summed over the samples that it has."""
    terms, totals = genes.terms[tile], genes.totals[tile]
    for other in range(TILE):
        for lane in range(len(totals)):
            sums[other, lane] = totals[lane]
        row = other_tile * TILE + other
        first, last = others.gap_starts[row], others.gap_starts[row + 1]
        # Three gaps to a pass, since storing the sums is what takes the time.
        rest = last - (last - first) % 3
        for gap in range(first, rest, 3):
            a, b, c = others.gaps[gap], others.gaps[gap + 1], others.gaps[gap + 2]
            for lane in range(len(totals)):
                sums[other, lane] -= terms[a, lane] + terms[b, lane] + terms[c, lane]
        for gap in range(rest, last):
            a = others.gaps[gap]
            for lane in range(len(totals)):
                sums[other, lane] -= terms[a, lane]


@kernel(reassociate=True)
def _measure(
    targets: FloatArray, target: int, donors: FloatArray, donor: int, shifted: bool
) -> tuple[float, float]:
    """The squared distance between two genes, and what moves the donor to the target's level."""
    shared = total = square = 0.0
    for sample in range(targets.shape[1]):
        difference = targets[target, sample] - donors[donor, sample]
        shared += 0.0 if np.isnan(difference) else 1.0
        total += 0.0 if np.isnan(difference) else difference
    offset = total / shared if shifted else 0.0
    for sample in range(targets.shape[1]):
        difference = targets[target, sample] - donors[donor, sample] - offset
        square += 0.0 if np.isnan(difference) else difference * difference
    return square / (shared - shifted), offset


@kernel(inline=True)
def _insert(
    squares: FloatArray, offers: FloatArray, cell: int, square: float, offer: float
) -> None:
    place = squares.shape[1] - 1
    while place > 0 and squares[cell, place - 1] > square:
        squares[cell, place] = squares[cell, place - 1]
        offers[cell, place] = offers[cell, place - 1]
        place -= 1
    squares[cell, place], offers[cell, place] = square, offer
