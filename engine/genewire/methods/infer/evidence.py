"""What every fit takes and gives, and how independent kinds of evidence add up.

Fits are joined by a logarithmic opinion pool of their Bayes factors (Genest and Zidek 1986)::

    logit p = logit density + sum(weight[k] * (logit p[k] - logit density[k]))
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from genewire.arrays import BoolArray, FloatArray, IntArray
from genewire.methods.infer import settings
from genewire.methods.infer.prior_network import PriorNetwork
from genewire.prepare.roles import Roles

LEAST_PROBABILITY = 0.5
"""A pair is an edge if its probability is above this."""
# Nearer to zero or one than this, a probability is the sampler's noise and the model's conceit.
_SUREST = 1e-4
_POWERS = np.linspace(0, 1, 11)
_KEY_BITS = 32


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """What a job's fit and its resamples share."""

    genes: tuple[str, ...]
    values: FloatArray
    """Genes by samples."""
    n_stand_ins: int = 0
    """So many of the last rows only say where an unmeasured gene was perturbed."""
    roots: bool
    """Whether the values are linear levels, whose square roots are to be fitted."""
    near_zero: bool = False
    """Whether they come near zero from above, so that roots may suit their noise on any scale."""
    scaled: bool = False
    """Whether the genes were all given one variance before the upload."""
    forced: BoolArray | None
    """Genes by samples: where a gene was set from outside, and so did not obey its regulators."""
    roles: Roles
    listed: bool
    """Whether the regulators are known factors, rather than any genes or those that vary."""
    prior: PriorNetwork | None
    seed: int
    spent_df: int = 0
    """The degrees of freedom that went to the removal of covariates."""


@dataclass(frozen=True, eq=False)
class PairScores:
    """Pairs of the dataset's rows, ordered by target and then by source."""

    keys: IntArray
    score: FloatArray
    """The probability on all the evidence, which ranks the pairs."""
    probability: FloatArray
    """The probability on the evidence that nothing but regulation explains, which calls edges."""
    weight: FloatArray
    """The signed effect, given that there is an edge."""

    @property
    def source(self) -> IntArray:
        return self.keys - (self.target << _KEY_BITS)

    @property
    def target(self) -> IntArray:
        return self.keys >> _KEY_BITS

    def at(self, keys: IntArray, values: FloatArray, otherwise: Any) -> FloatArray:
        """One of this table's columns, for any pairs."""
        return look_up(self.keys, values, keys, otherwise)

    def holds(self, keys: IntArray) -> BoolArray:
        return np.searchsorted(self.keys, keys, "right") > np.searchsorted(self.keys, keys)

    def block(self, targets: IntArray, regulators: IntArray) -> "Block":
        """Both are rising rows of the dataset."""
        first, last = (
            np.searchsorted(self.keys, each << _KEY_BITS) for each in (targets, targets + 1)
        )
        row = np.repeat(np.arange(len(targets)), last - first)
        held = np.arange(len(row)) + (last - np.cumsum(last - first))[row]
        column = np.searchsorted(regulators, self.keys[held] - (targets[row] << _KEY_BITS))
        block = np.zeros((3, len(targets), len(regulators)))
        block[:, row, column] = self.score[held], self.probability[held], self.weight[held]
        return Block(*block)


NO_PAIRS = PairScores(np.empty(0, np.int64), *np.empty((3, 0)))


class Block(NamedTuple):
    """The columns of :class:`PairScores` for some targets by all regulators; zero if not held."""

    score: FloatArray
    probability: FloatArray
    weight: FloatArray

    def pairs(self, kept: BoolArray, targets: IntArray, regulators: IntArray) -> PairScores:
        row, column = np.nonzero(kept)
        keys = pair_keys(regulators[column], targets[row])
        return PairScores(keys, *(values[kept] for values in self))


class Cost(NamedTuple):
    seconds: float
    memory_bytes: int


def pair_keys(source: IntArray, target: IntArray | int) -> IntArray:
    return np.asarray(target, np.int64) << _KEY_BITS | source


def all_keys(tables: Sequence[IntArray]) -> IntArray:
    keys = np.sort(np.concatenate(tables))
    return keys[np.diff(keys, prepend=-1) > 0]


def look_up(keys: IntArray, values: NDArray[Any], wanted: IntArray, otherwise: Any) -> FloatArray:
    """The values of some of the rising ``keys``."""
    if not len(keys):
        return np.full(len(wanted), otherwise)
    place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[place] == wanted, values[place], otherwise)


def best(scores: FloatArray, count: int) -> BoolArray:
    """Which scores are the highest of their row. Those that tie with the first loser lose too."""
    if scores.shape[1] <= count:
        return np.ones(scores.shape, np.bool_)
    return np.asarray(scores > np.partition(scores, -count - 1, axis=1)[:, -count - 1, None])


def log_odds(probability: FloatArray | float) -> FloatArray:
    odds: FloatArray = logit(np.clip(probability, _SUREST, 1 - _SUREST))
    return odds


def reweigh(
    weighted: Sequence[tuple[PairScores, float]], n_pairs: int
) -> list[tuple[PairScores, float]]:
    """Let one fit judge the other: the weightier, or else the one that is sure of more edges."""
    lead, _ = max(weighted, key=lambda fit: (fit[1], np.sum(fit[0].probability ** 2)))
    return [
        (scores, power if scores is lead else power * _power(scores, lead, n_pairs))
        for scores, power in weighted
    ]


def _power(scores: PairScores, lead: PairScores, n_pairs: int) -> float:
    """The power of a fit's Bayes factors that, as a prior, best predicts what the lead found."""
    density = max(lead.score.sum() / n_pairs, _SUREST)
    factors = np.exp(log_odds(lead.score) - log_odds(density))
    own = scores.score.sum() / n_pairs
    advice = log_odds(scores.at(lead.keys, scores.score, settings.SCREENED_OUT * own)) - log_odds(
        own
    )
    fits = []
    for power in _POWERS:
        odds = np.exp(power * advice)
        odds *= density / odds.mean()
        fits.append(np.sum(np.log1p(odds * factors) - np.log1p(odds)))
    return float(softmax(settings.POOLING_TEMPERING * np.array(fits)) @ _POWERS)


def pool(weighted: Sequence[tuple[PairScores, float]], n_pairs: int) -> PairScores:
    """Multiply the Bayes factors of several fits, each raised to the power of its weight.

    A fit's Bayes factor for a pair is the pair's odds over those of its average pair. So a fit
    that found nothing, or that can call nothing, leaves the others as they are.
    """
    if len(weighted) == 1 and weighted[0][1] == 1:
        return weighted[0][0]
    keys = all_keys([scores.keys for scores, _ in weighted])

    def pooled(column: str) -> FloatArray:
        total, densest = np.zeros(len(keys)), 0.0
        for scores, power in weighted:
            values = getattr(scores, column)
            density = values.sum() / n_pairs
            own = scores.at(keys, values, settings.SCREENED_OUT * density)
            total += power * (log_odds(own) - log_odds(density))
            densest = max(densest, density)
        probability: FloatArray = expit(log_odds(densest) + total)
        return probability

    return PairScores(keys, pooled("score"), pooled("probability"), mean_weight(weighted, keys))


def supersede(earlier: PairScores, later: PairScores) -> PairScores:
    """Join a fit with one that took it as its prior, and speaks for some of its sources."""
    keys = all_keys([earlier.keys[~np.isin(earlier.source, later.source)], later.keys])
    score, probability = (
        later.at(keys, getattr(later, name), earlier.at(keys, getattr(earlier, name), 0.0))
        for name in ("score", "probability")
    )
    return PairScores(keys, score, probability, mean_weight([(earlier, 1), (later, 1)], keys))


def mean_weight(weighted: Sequence[tuple[PairScores, float]], keys: IntArray) -> FloatArray:
    """The fits' effects, each counting by its belief in the edge."""
    total, belief = np.zeros((2, len(keys)))
    for scores, power in weighted:
        total += power * scores.at(keys, scores.score * scores.weight, 0.0)
        belief += power * scores.at(keys, scores.score, 0.0)
    weight: FloatArray = np.divide(total, belief, out=np.zeros(len(keys)), where=belief > 0)
    return weight
