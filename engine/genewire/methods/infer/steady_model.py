"""A linear mixed model of each target, with a few regulators as its fixed effects::

    y = X[S] b + g + e,    b ~ N(0, s² I),    g ~ N(0, w B'B),    e ~ N(0, I)

The background ``g`` is a sum of faint effects of all regulators ``B``, and absorbs hidden causes as
kinship does in association studies. Whitening by ``I + w B'B`` leaves a regression in which a set
``S`` has the likelihood of ``sampler``. A *regime* is one pair of ``s`` and ``w``.

The posterior is taken about the set that forward selection finds. Each of its places, and one more,
may go to any regulator or to none, with the others held. So look-alikes share a place, as in the
sum of single effects (Wang et al. 2020), and no random number is drawn.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from genewire.arrays import FloatArray, IntArray, spread
from genewire.methods.infer.sampler import MOST_REGULATORS

# The background's share of what the chosen regulators leave, and the deviation of their effects.
SHARES, SIZES = (axis.ravel() for axis in np.meshgrid([0.0, 0.3, 0.7, 0.93], [0.3, 1.2]))
# A handful of regulators would not span the hidden factors, so other genes make up the number.
FEWEST_MEMBERS = 100
_TINY = 1e-300


class Regression(NamedTuple):
    """Some targets' inner products. Target ``t`` has the Gram matrix ``gram + own[t] own[t]'``."""

    gram: FloatArray
    own: FloatArray
    cross: FloatArray
    total: FloatArray
    log_odds: FloatArray
    ridge: float
    df: float

    def take(self, targets: IntArray) -> "Regression":
        names = ("own", "cross", "total", "log_odds")
        return self._replace(**{name: getattr(self, name)[targets] for name in names})


class Posterior(NamedTuple):
    """Targets by regulators, but for the last."""

    inclusion: FloatArray
    effect: FloatArray
    """The mean coefficient, counting zero where the regulator is left out."""
    overlap: FloatArray
    """What the target's other regulators explain, times their squared correlations with this."""
    log_evidence: FloatArray


class SteadyModel:
    """What all targets share. Rows of ``levels`` and ``responses`` have length one."""

    def __init__(
        self, levels: FloatArray, responses: FloatArray, regulators: IntArray, df: float
    ) -> None:
        others = np.setdiff1d(np.arange(len(levels)), regulators)
        extra = others[spread(len(others), max(FEWEST_MEMBERS - len(regulators), 0))]
        self._members, self._df = np.concatenate([regulators, extra]), df
        left, singular, self._basis = np.linalg.svd(levels[self._members], full_matrices=False)
        self._levels, self._responses, self._spectrum = levels, responses, singular**2
        self._terms = (left * singular)[: len(regulators)]
        self._grams: dict[float, FloatArray] = {}

    def fit(
        self, genes: IntArray, odds: FloatArray, regimes: FloatArray
    ) -> tuple[Posterior, FloatArray]:
        """The mean over the regimes of prior weight above zero, and each target's own weights."""
        responses = self._responses[genes] @ self._basis.T
        own, members = np.zeros_like(responses), np.isin(genes, self._members)
        own[members] = self._levels[genes[members]] @ self._basis.T
        log_odds = np.log(odds, out=np.full(odds.shape, -np.inf), where=odds > 0)
        fits, log_weights = {}, np.full((len(regimes), len(genes)), -np.inf)
        for share in np.unique(SHARES[regimes > 0]).tolist():
            products, log_scale = self._whiten(responses, own, share)
            for regime in np.flatnonzero((regimes > 0) & (share == SHARES)):
                ridge = (1 - share) / (SIZES[regime] ** 2 * self._df)
                fit = fits[regime] = posterior(Regression(*products, log_odds, ridge, self._df))
                log_weights[regime] = np.log(regimes[regime]) + log_scale + fit.log_evidence
        weights = softmax(log_weights, axis=0)
        fields = zip(*fits.values(), strict=True)
        mean = (np.einsum("kt,kt...->t...", weights[list(fits)], each) for each in fields)
        return Posterior(*mean), weights.T

    def _whiten(
        self, responses: FloatArray, own: FloatArray, share: float
    ) -> tuple[tuple[FloatArray, FloatArray, FloatArray, FloatArray], FloatArray]:
        """The first fields of a regression, and the log normaliser of its likelihood.

        A target is no part of its own background. Taking it out is an update of rank one.
        """
        weight = share / (1 - share) * self._df / len(self._members)
        precision = 1 / (1 + weight * self._spectrum)
        if share not in self._grams:
            self._grams[share] = (self._terms * precision) @ self._terms.T
        kept = 1 - weight * (own**2 @ precision)
        own = own * np.sqrt(weight / kept)[:, None]
        with_terms, members = np.zeros((len(own), len(self._terms))), own.any(axis=1)
        with_terms[members] = (own[members] * precision) @ self._terms.T
        with_response = (own * responses) @ precision
        cross = (responses * precision) @ self._terms.T + with_response[:, None] * with_terms
        total = 1 - responses**2 @ (1 - precision) + with_response**2
        log_scale = (np.log(precision).sum() - np.log(kept)) / 2
        return (self._grams[share], with_terms, cross, total), log_scale


def posterior(problem: Regression) -> Posterior:
    """Add each target's best regulator for as long as that is likelier than adding none."""
    inclusion, effect, overlap = np.zeros((3, *problem.cross.shape))
    result = Posterior(inclusion, effect, overlap, np.zeros(len(problem.cross)))
    targets, chosen = np.arange(len(problem.cross)), np.empty((len(problem.cross), 0), np.int64)
    while len(targets):
        sets = _Sets.of(problem.take(targets), chosen)
        grows = (sets.additions.max(axis=1) > 0) & (chosen.shape[1] < MOST_REGULATORS)
        final = _Sets(*(field[~grows] for field in sets))
        ended = targets[~grows]
        for column, values in zip(result, _about(problem.take(ended), final), strict=True):
            column[ended] = values
        chosen = np.column_stack([chosen, sets.additions.argmax(axis=1)])[grows]
        targets = targets[grows]
    return result


class _Sets(NamedTuple):
    """One set for each target, all of one size, swept out of its regression."""

    chosen: IntArray
    rows: FloatArray
    """The members' rows of the Gram matrix."""
    inverse: FloatArray
    coefficients: FloatArray
    slopes: FloatArray
    """Of every regulator on the members."""
    cross: FloatArray
    precision: FloatArray
    left: FloatArray
    """What the set leaves of the cross products, of the regulators and of the target."""
    additions: FloatArray
    """The log odds of adding each regulator."""

    @classmethod
    def of(cls, problem: Regression, chosen: IntArray) -> "_Sets":
        gram, own, cross, total, log_odds, ridge, _ = problem
        members = np.arange(len(chosen))[:, None], chosen
        rows = gram[chosen] + own[members][..., None] * own[:, None]
        among = np.take_along_axis(rows, chosen[:, None], axis=2)
        inverse = np.asarray(np.linalg.inv(among + ridge * np.eye(chosen.shape[1])), np.float64)
        coefficients, slopes = np.matvec(inverse, cross[members]), inverse @ rows
        left = total - np.vecdot(coefficients, cross[members])
        cross = cross - np.vecmat(coefficients, rows)
        precision = gram.diagonal() + own**2 + ridge - np.einsum("tkr,tkr->tr", slopes, rows)
        # The formulas do not hold for the members themselves, which cannot be added again.
        cross[members], precision[members] = 0.0, np.inf
        slopes[members[0], :, chosen] = 0.0
        additions = log_odds + _log_factors(problem, cross, precision, left)
        return cls(chosen, rows, inverse, coefficients, slopes, cross, precision, left, additions)


def _about(problem: Regression, sets: _Sets) -> Posterior:
    targets, places = np.arange(len(sets.chosen))[:, None], np.arange(sets.chosen.shape[1])
    members, variances = (targets, places, sets.chosen), sets.inverse.diagonal(axis1=1, axis2=2)
    # Targets by places by regulators, with each place emptied in turn.
    released = sets.coefficients / variances
    cross = sets.cross[:, None] + sets.slopes * released[..., None]
    precision = sets.precision[:, None] + sets.slopes**2 / variances[..., None]
    cross[members], precision[members] = released, 1 / variances
    left = sets.left[:, None] + released * sets.coefficients
    swaps = problem.log_odds[:, None] + _log_factors(problem, cross, precision, left)

    log_weights = np.concatenate([swaps, sets.additions[:, None]], axis=1)
    highest = np.maximum(log_weights.max(axis=2, keepdims=True), 0.0)
    chances = np.exp(log_weights - highest)
    mass = chances.sum(axis=2, keepdims=True) + np.exp(-highest)
    chances /= mass
    inclusion = 1 - np.prod(1 - chances, axis=1)
    effect = np.einsum("tkr,tkr->tr", chances[:, :-1], cross / precision)
    effect += chances[:, -1] * sets.cross / sets.precision
    effect *= inclusion / (chances.sum(axis=1) + _TINY)

    squares, likeness = problem.gram.diagonal() + problem.own**2 + problem.ridge, sets.rows**2
    likeness[members] = 0.0
    overlap = np.vecmat(sets.coefficients**2 / squares[targets, sets.chosen], likeness) / squares
    log_evidence = (
        problem.log_odds[targets, sets.chosen].sum(axis=1)
        + np.linalg.slogdet(problem.ridge * sets.inverse)[1] / 2
        - problem.df / 2 * np.log(sets.left)
        + (np.log(mass) + highest)[:, -1, 0]
    )
    return Posterior(inclusion, effect, overlap, log_evidence)


def _log_factors(
    problem: Regression, cross: FloatArray, precision: FloatArray, left: FloatArray
) -> FloatArray:
    """The log Bayes factor of one more regulator."""
    explained = cross**2 / (precision * left[..., None])
    twice = np.log(precision / problem.ridge) + problem.df * np.log1p(-explained)
    return np.asarray(-twice / 2)
