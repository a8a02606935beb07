"""What a ``prior`` adds in any design, once the data have been judged without it.

1. It counts only if its regulators fit their own regulons better than each other's, and if it
   lists pairs that the data miss. One that was inferred from them would count them twice.
2. Genes that behave alike share regulators. Kernel ridge regression (Saunders et al. 1998) carries
   the listings over to every gene, and predicts each listed gene from the others alone. A logistic
   regression on those held-out predictions then weighs three kinds of evidence::

       logit P(listed) = a + b ridge + c log(out-degree) + d log(score without the prior)

3. A listed pair has prior probability ``rate + gain``. The gain has the likelihood
   ``prod(1 + (B - 1) (rate + gain))`` over the listed pairs' Bayes factors ``B``.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import expit, softmax

from genewire.arrays import BoolArray, FloatArray, IntArray, spread, thin
from genewire.methods.infer import settings
from genewire.methods.infer.coexpression import Coexpression, rescore, standardised
from genewire.methods.infer.evidence import Block, Cost, PairScores, log_odds
from genewire.methods.infer.prior_network import PriorNetwork
from genewire.prepare.roles import Roles
from genewire.stages import Runner
from genewire.stats.rows import centre, unit_rows

_MOST_REFERENCES = 3_000
_FEWEST_NAMES = 30
_FEWEST_TO_SUSPECT, _MOST_CALLED_BEST = 30, 0.25
_RIDGES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
# The total stays below a half, so that a listed edge needs evidence of its own.
_GAINS = np.array([0.0, 0.003, 0.01, 0.03, 0.06, 0.12, 0.2, 0.3, 0.4])
_TINY = 1e-12


def add_prior(
    scores: PairScores, prior: PriorNetwork, like: Coexpression, roles: Roles, runner: Runner
) -> tuple[PairScores, float]:
    """The scores with the prior, if the data bear it out, and its :func:`agreement` with them.

    That is infinite for a prior that only repeats the data.
    """
    annotated = thin(np.intersect1d(prior.annotated, roles.targets), _MOST_REFERENCES)
    probes = np.union1d(annotated, thin(roles.targets, settings.SUBSAMPLE))
    judged, listed = scores.block(probes, roles.regulators), prior.listed(probes)
    ends = (standardised(like.values[rows]) for rows in (probes, roles.regulators))
    ties = np.abs(np.inner(*ends)) * (probes[:, None] != roles.regulators)
    # Candidates outrank all other pairs, whatever the data say.
    if _is_circular([ties] + [judged.score] * (roles.candidates is None), listed):
        return scores, np.inf
    z = agreement(np.sqrt(judged.score), listed)
    if z < settings.PRIOR_AGREEMENT:
        return scores, z

    ridge = Ridge.fit(like, prior)
    floor = settings.SCREENED_OUT * scores.score.sum() / roles.n_pairs + _TINY
    pupils = thin(annotated, settings.SUBSAMPLE)

    def features(genes: IntArray, score: FloatArray) -> FloatArray:
        surprise = np.arcsinh(ridge.votes(genes) / np.sqrt(ridge.rates + 1e-3))
        degree = np.log(prior.edges.sum(axis=0) - prior.listed(genes) + 0.5)
        return np.stack([surprise, degree, np.log(score + floor)], axis=-1)

    taught = features(pupils, scores.block(pupils, roles.regulators).score)
    intercept, slopes = _logistic(taught.reshape(-1, 3), prior.listed(pupils).ravel())
    favour_score = _favour(judged.score[listed], scores.score.sum() / roles.n_pairs)
    # Probabilities are held down by doubts that a listing does not lift, so their mean is no rate.
    favour = _favour(judged.probability[listed], len(roles.targets) / roles.n_pairs / 2)
    activities = _activities(like, prior, roles.regulators)

    def update(genes: IntArray, block: Block) -> Block:
        listed, terms = prior.listed(genes), features(genes, block.score) * slopes
        chance = expit(intercept + terms.sum(axis=-1))
        own, ranked = block.probability.copy(), np.zeros(listed.shape)
        own[listed], ranked[listed] = favour(own[listed]), favour_score(block.score[listed])
        # Only what like genes' listings add to a pair's chance can call an edge.
        voted = np.maximum(1 - (1 - chance) / expit(-intercept - terms[..., 1:].sum(axis=-1)), 0.0)
        by_activity = like.profiles[genes] @ activities.T * like.ranges[roles.regulators]
        follows = ((voted > own) | (block.weight == 0)) & activities.any(axis=1)
        direct = like.profiles[genes] @ like.profiles[roles.regulators].T
        weight = np.where(block.weight == 0, direct * like.ranges[roles.regulators], block.weight)
        # A sure edge ranks high even if the prior knows nothing of its regulator.
        score = _either(chance, np.maximum(own**2, ranked))
        probability = _either(own, voted)
        return Block(score, probability, np.where(follows, by_activity, weight))

    return rescore(scores, update, roles, runner, name="carrying the prior over"), z


def _is_circular(rankings: Sequence[FloatArray], listed: BoolArray) -> bool:
    """Whether nearly all listed pairs are among the best of some ranking of the data's own."""
    times, least = settings.CIRCULAR_PRIOR
    cut = 1 - min(times * listed.mean(), _MOST_CALLED_BEST)
    best = np.any([each[listed] > np.quantile(each, cut) for each in rankings], axis=0)
    return len(best) >= _FEWEST_TO_SUSPECT and bool(best.mean() >= least)


def agreement(evidence: FloatArray, listed: BoolArray) -> float:
    """The listed pairs' evidence, as a z-score among shuffles of the regulators' names.

    Both are targets by regulators. The shuffles' mean and variance are exact (Hoeffding 1951). If
    the prior names few regulators, others take part with empty regulons.
    """
    sizes = listed.sum(axis=0)
    idle = np.flatnonzero(sizes == 0)
    extra = idle[spread(len(idle), max(_FEWEST_NAMES - len(sizes) + len(idle), 0))]
    names = np.union1d(np.flatnonzero(sizes), extra)
    fits = centre(evidence[:, names].T) @ listed[:, names] / np.sqrt(sizes[names].clip(1))
    fits = centre(centre(fits).T)
    return float(np.trace(fits) * np.sqrt((len(names) - 1) / (np.sum(fits**2) + _TINY)))


@dataclass(frozen=True, eq=False)
class Ridge:
    """The listings of some reference genes, regressed on their profiles."""

    profiles: FloatArray
    references: IntArray
    rates: FloatArray
    """The share of them that each regulator lists."""
    coefficients: FloatArray
    held_out: FloatArray
    """Their own votes, each from all the others."""

    @classmethod
    def fit(cls, like: Coexpression, prior: PriorNetwork) -> Self:
        """With the ridge that predicts held-out genes best."""
        references = thin(prior.annotated, _MOST_REFERENCES)
        borrowed = settings.REGULON_BORROWING * (like.neighbours @ like.profiles)
        profiles = unit_rows((like.profiles + borrowed).astype(np.float64))
        listed = prior.listed(references)
        rates = listed.sum(axis=0) / (len(references) + 1)
        spectrum, axes = np.linalg.eigh(_kernel(profiles[references], profiles[references]))
        excess, leverages = listed - rates, axes**2
        along = axes.T @ excess

        def solve(ridge: float) -> tuple[FloatArray, FloatArray]:
            coefficients = axes @ (along / (spectrum + ridge)[:, None])
            return coefficients, coefficients / (leverages @ (1 / (spectrum + ridge)))[:, None]

        coefficients, errors = min(map(solve, _RIDGES), key=lambda fit: float(np.sum(fit[1] ** 2)))
        return cls(profiles, references, rates, coefficients, excess - errors)

    def votes(self, genes: IntArray) -> FloatArray:
        """Some genes by all regulators: the chance of a listing, less the regulator's rate."""
        votes = _kernel(self.profiles[genes], self.profiles[self.references]) @ self.coefficients
        _, own, place = np.intersect1d(genes, self.references, return_indices=True)
        votes[own] = self.held_out[place]
        return votes


def _kernel(one: FloatArray, other: FloatArray) -> FloatArray:
    """Gaussian on the sphere. A gene's mirror image counts too, as a repressed target is one."""
    ties = settings.KERNEL_SHARPNESS * one @ other.T
    return np.asarray(
        (np.exp(ties) + settings.MIRROR * np.exp(-ties)) / np.exp(settings.KERNEL_SHARPNESS)
    )


def _logistic(features: FloatArray, outcomes: BoolArray) -> tuple[float, FloatArray]:
    """No slope is negative. Until listings say otherwise, the last is one and the others zero."""
    means, start = features.mean(axis=0), np.array([log_odds(outcomes.mean()), 0.0, 0.0, 1.0])
    design = np.column_stack([np.ones(len(features)), features - means])

    def loss(weights: FloatArray) -> tuple[float, FloatArray]:
        logits, pull = design @ weights, weights - start
        misfit = np.logaddexp(0, logits).sum() - logits[outcomes].sum() + pull @ pull / 2
        return float(misfit), (expit(logits) - outcomes) @ design + pull

    bounds = [(-np.inf, np.inf), *[(0.0, np.inf)] * 3]
    weights = scipy.optimize.minimize(loss, start, jac=True, bounds=bounds).x
    return float(weights[0] - means @ weights[1:]), weights[1:]


def _favour(listed: FloatArray, rate: float) -> Callable[[FloatArray], FloatArray]:
    """From some listed pairs' probabilities, the map to a probability given the listing."""
    rates = np.minimum(rate + _GAINS, max(settings.HIGHEST_RATE, rate))
    factors = np.exp(log_odds(listed) - log_odds(rate))
    raised = softmax(np.log1p(np.outer(factors - 1, rates)).sum(axis=0)) @ rates
    lift = np.exp(log_odds(raised) - log_odds(rate))
    return lambda chance: chance * lift / (1 + chance * (lift - 1))


def _activities(like: Coexpression, prior: PriorNetwork, regulators: IntArray) -> FloatArray:
    """Each regulon's mean profile. An unsigned target is turned to agree with the mRNA."""
    target, column = prior.edges.nonzero()
    signs = prior.signs[target, column].astype(np.float64)
    for each in np.unique(column[signs == 0]):
        unsigned = (column == each) & (signs == 0)
        signs[unsigned] = np.sign(like.profiles[target[unsigned]] @ like.profiles[regulators[each]])
    turned = scipy.sparse.csr_array((signs, (column, target)), shape=prior.edges.shape[::-1])
    return unit_rows(np.asarray(turned @ like.profiles, np.float64))


def _either(one: FloatArray, other: FloatArray) -> FloatArray:
    return np.minimum(one + other - one * other, 1.0)


def prior_workload(prior: PriorNetwork, roles: Roles, n_samples: int) -> Cost:
    references, regulators = min(len(prior.annotated), _MOST_REFERENCES), len(roles.regulators)
    each = references * (1e-8 + 4e-11 * (n_samples + regulators)) + 1e-7 * regulators
    seconds = 2e-10 * references**3 + 5e-4 * regulators + len(roles.targets) * each
    return Cost(seconds, references * (40 * references + 80 * regulators))
