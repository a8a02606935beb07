"""A regulator's evidence in a contrast: from its targets, and from its own mRNA.

Recorded signs are often wrong for the cells at hand, so the targets are read in three ways: moving
as their signs say, all moving one way, and moving at all::

    target score = (max(|one way|, sqrt(signed^2 - 9)) + at all) / sqrt(2)

Many regulators act after transcription, so a flat mRNA never counts against one. An mRNA that is
among the genes that move most, at the share ``u`` of them, adds the logarithm of a Bayes factor::

    mRNA score = max(0, log(0.1 / u))
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from genewire.arrays import BoolArray, FloatArray, IntArray, SingleArray
from genewire.methods.activity.ridge import RegulonModel, Ridge

# A regulon of this many targets keeps 1 / sqrt(2) of its score in the ranking: a real driver moves
# its targets by only so much, so a large mean of a few is likelier chance.
_HALF_WEIGHT_SIZE = 50.0
# The sizes of changes are skewed, and so is a score of them until a regulon is well past this.
_SKEWED_SIZE = 28.0
# In experiments on one factor its targets mostly move one way, whatever their signs. So in the
# ranking the signed reading starts behind, by this much of its square.
_SIGNED_HANDICAP = 9.0
# Of two regulators that share targets the second may be the actor, so it loses only some of them.
_LEADERS, _ECHO_SHARE = 10, np.float32(0.2)
_TIE = 1e-3
_MOVING_SHARE = 0.1
# Only a regulator with this z-score can explain another's away.
_EXPLAINING_Z = 3.5
_LEAST_OWN_VARIANCE = 0.1
# A driver moves some targets more than others, so what it explains is known only to this share.
_UNEVENNESS = 0.25
_ROOT_2 = np.float32(np.sqrt(2))


@dataclass(frozen=True, eq=False)
class Evidence:
    """Regulators by contrasts."""

    z_scores: NDArray[np.floating]
    """What is tested: with the genes shuffled, it stays within a normal's tails."""
    targets: FloatArray
    alone: NDArray[np.floating]
    """The target score before it is shrunk."""
    mrna: FloatArray
    direction: IntArray
    reading: IntArray
    """How the targets move: 1 as their signs say, or 2 as most of them say; negative if not."""


def weigh(
    changes: SingleArray,
    inflation: SingleArray | float,
    model: RegulonModel,
    n_changed: IntArray | None = None,
    missing: BoolArray | None = None,
) -> Evidence:
    """``changes`` are genes by contrasts, clipped.

    A table may hold only the genes that passed some cut. An mRNA is ranked among those alone, of
    which each contrast has ``n_changed``.
    """
    sizes = np.abs(changes)
    mrna = mrna_scores(sizes, model, n_changed)
    if missing is not None and missing.any():
        # A gene that was not measured is no evidence that it stood still.
        usual = np.sum(sizes, axis=0, where=~missing) / np.maximum((~missing).sum(axis=0), 1)
        sizes = np.where(missing, usual.astype(np.float32), sizes)
    moves, sizes = model.standardise(changes), model.standardise(sizes)
    scale = np.sqrt(inflation, dtype=np.float32)
    signed = model.signed.scores(moves) / scale
    together = model.unsigned.scores(moves) * model.usual_sign[:, None].astype(np.float32) / scale
    one_way = np.abs(together) > np.abs(signed)
    best = np.where(one_way, together, signed)
    at_all = model.unsigned.scores(sizes) / scale
    directed = np.sqrt(np.maximum(together**2, signed**2 - _SIGNED_HANDICAP))
    both = (directed + at_all) / _ROOT_2
    targets = _floored(_ranked(both, model.unsigned))
    votes = targets * np.sign(best + signed) + mrna * np.sign(changes[model.own_rows])
    reading = np.where(best < 0, -1, 1) * (1 + one_way)
    z_scores = np.maximum(
        (np.abs(best) + at_all) / _ROOT_2 * model.unsigned.damping(_SKEWED_SIZE)[:, None],
        np.abs(signed) * model.signed.damping()[:, None],
    )
    return Evidence(z_scores, targets, both, mrna, np.where(votes < 0, -1, 1), reading)


def order_of_testing(alone: FloatArray, mrna: FloatArray, model: RegulonModel) -> IntArray:
    """By the best score in some contrasts, undiscounted: the test allows for shared targets."""
    shrunk = alone * model.unsigned.damping(_HALF_WEIGHT_SIZE)[:, None]
    return np.argsort(-(_floored(shrunk) + mrna).max(axis=1), kind="stable")


def _floored(scores: NDArray[np.floating]) -> FloatArray:
    """A smooth floor at zero keeps the order, and leaves the sign free for the direction."""
    return np.asarray(np.logaddexp(0, 4 * scores) / 4)


def _ranked(z_scores: NDArray[np.floating], ridge: Ridge) -> SingleArray:
    """Shrunk for small regulons, and for what is shared with each contrast's leaders in turn.

    The ridge treats all regulators alike, and so leaves most of a strong one's echo in the others.
    """
    left, damping = z_scores.T.copy(), ridge.damping(_HALF_WEIGHT_SIZE)
    contrasts, waiting = np.arange(len(left)), np.ones(left.shape, np.bool_)
    for _ in range(min(_LEADERS, len(z_scores))):
        scores = np.where(waiting, left * damping, -np.inf)
        # Of regulators with the same targets, the first by name leads in every contrast.
        best = np.argmax(scores >= scores.max(axis=1, keepdims=True) - _TIE, axis=1)
        waiting[contrasts, best] = False
        echo = np.maximum(ridge.correlations[best], 0) * np.maximum(left[contrasts, best, None], 0)
        left -= _ECHO_SHARE * waiting * echo
    return np.asarray((left * damping).T)


def mrna_scores(
    sizes: SingleArray, model: RegulonModel, n_changed: IntArray | None = None
) -> FloatArray:
    """Of genes by columns. Genes that tie all take the last of their places."""
    own, ordered = sizes[model.own_rows].T, np.sort(sizes.T, axis=1)
    below = np.array([np.searchsorted(*pair) for pair in zip(ordered, own, strict=True)]).T
    shares = (len(sizes) - below) / np.maximum(len(sizes) if n_changed is None else n_changed, 1)
    moving = (model.own_rows[:, None] >= 0) & (shares <= _MOVING_SHARE)
    return np.where(moving, np.log(_MOVING_SHARE / shares), 0)


def conditional_p_values(
    z_scores: FloatArray, mrna: FloatArray, order: IntArray, model: RegulonModel
) -> tuple[FloatArray, IntArray]:
    """P-values given the regulators before each in ``order``, and which explains it away, or -1.

    This is forward selection, with the partial correlations of the regulons. The mRNA's Bayes
    factor then divides the p-value, as an e-value may (Ignatiadis, Wang and Ramdas 2024). So does
    a weight of mean 1, which spends the error rate on the regulons that are large enough to show.
    """
    left, variance, doubt = z_scores.copy(), np.ones(len(z_scores)), np.zeros(len(z_scores))
    explained_by, largest = np.full(len(left), -1), np.maximum(z_scores / 4, 1)
    waiting, factors = np.ones(len(left), np.bool_), np.empty((0, len(left)))
    for best in order[z_scores[order] >= _EXPLAINING_Z].tolist():
        waiting[order[: np.argmax(order == best) + 1]] = False
        if left[best] < _EXPLAINING_Z * np.sqrt(variance[best] + doubt[best]):
            continue
        z_score = left[best] / np.sqrt(variance[best])
        shared = model.unsigned.correlations[best] - factors[:, best] @ factors
        shared = waiting * np.maximum(shared, 0) / np.sqrt(variance[best])
        explained_by[shared * z_score > largest] = best
        largest = np.maximum(largest, shared * z_score)
        left -= shared * z_score
        variance = np.maximum(variance - shared**2, _LEAST_OWN_VARIANCE)
        doubt += np.square(_UNEVENNESS * shared * z_score)
        factors = np.vstack([factors, shared])
    given = np.clip(left / np.sqrt(variance + doubt), 0, z_scores)
    mean_factor = 1 + _MOVING_SHARE * np.log1p(_MOVING_SHARE * len(model.rows))
    odds = np.square(model.unsigned.damping(_HALF_WEIGHT_SIZE), dtype=np.float64)
    factor = odds / odds.mean() * np.exp(mrna) / mean_factor
    return np.minimum(2 * ndtr(-given) / factor, 1), explained_by
