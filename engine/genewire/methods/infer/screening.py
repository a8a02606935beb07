"""A target's shortlist, by forward selection under the likelihood of ``sampler``."""

import numpy as np

from genewire.arrays import FloatArray, IntArray, SingleArray
from genewire.jit import kernel
from genewire.methods.infer.sampler import whole_power

_MOST_ROUNDS = 8
_ROUNDING = 1e-6


@kernel(reassociate=True)
def screen(
    drives: SingleArray,
    squares: FloatArray,
    crosses: FloatArray,
    totals: FloatArray,
    odds: FloatArray,
    df: int,
) -> tuple[FloatArray, FloatArray]:
    """For each target, add the best term for as long as one is likelier than not.

    Returns, as targets by terms, each one's best odds against a round's winner, and its Bayes
    factor in the last round. A term thus scores as a rival to a winner, or beside it.
    """
    count, steps = drives.shape
    best_odds, factors = np.zeros(odds.shape), np.empty(odds.shape)
    projections, precision = np.empty((_MOST_ROUNDS, count)), np.empty(count)
    for target in range(len(odds)):
        cross, total, own = crosses[target], totals[target], odds[target]
        for term in range(count):
            precision[term] = 1 + squares[term]
        for size in range(_MOST_ROUNDS):
            best = _weigh(precision, cross, total, own, df, best_odds[target], factors[target])
            if best < 0:
                break
            pivot = np.sqrt(precision[best])
            solved = cross[best] / pivot
            for term in range(count):
                single = drives.dtype.type(0)
                for step in range(steps):
                    single += drives[term, step] * drives[best, step]
                product = np.float64(single)
                for earlier in range(size):
                    product -= projections[earlier, best] * projections[earlier, term]
                projections[size, term] = product = product / pivot
                precision[term] = max(precision[term] - product * product, 1.0)
                cross[term] -= product * solved
            precision[best], cross[best], own[best] = 1.0, 0.0, 0.0
            total = max(total - solved * solved, _ROUNDING * total)
    return best_odds, factors


@kernel(reassociate=True)
def _weigh(
    precision: FloatArray,
    cross: FloatArray,
    total: float,
    odds: FloatArray,
    df: int,
    best_odds: FloatArray,
    factors: FloatArray,
) -> int:
    """Fill in the factors and raise the best odds. Returns the winner, or -1 if it is no term."""
    least = 1.0
    for term in range(len(odds)):
        factors[term] = max(1 - cross[term] ** 2 / (precision[term] * total), _ROUNDING)
    for term in range(len(odds)):
        if factors[term] < least and odds[term] > 0:
            least = factors[term]
    scale = np.exp(min(-df / 2 * np.log(least), 600.0))
    for term in range(len(odds)):
        factors[term] = scale * np.sqrt(whole_power(least / factors[term], df) / precision[term])
    best, highest = -1, 1.0
    for term in range(len(odds)):
        if odds[term] * factors[term] > highest:
            best, highest = term, odds[term] * factors[term]
    for term in range(len(odds)):
        best_odds[term] = max(best_odds[term], odds[term] * factors[term] / highest)
    return best


@kernel(reassociate=True)
def cross_products(drives: SingleArray, rows: IntArray, responses: FloatArray) -> FloatArray:
    """Targets by regimes by each one's own ``rows``. ``responses`` is regimes by targets."""
    crosses = np.zeros((len(rows), len(drives), rows.shape[1]))
    for regime in range(len(drives)):
        for target in range(len(rows)):
            for term, row in enumerate(rows[target]):
                product = 0.0
                for step in range(drives.shape[2]):
                    product += drives[regime, row, step] * responses[regime, target, step]
                crosses[target, regime, term] = product
    return crosses
