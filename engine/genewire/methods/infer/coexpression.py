"""Dense evidence for every design, and how far it outweighs the sparse fits.

A sparse fit keeps one of several correlated regulators, which in real data are often all true. So
pairs are also judged one at a time. The few programmes that move most genes are turned down by
whitening the profiles with ``(C + ridge)^-1/2``, for the samples' covariance ``C``. A target then
borrows from the genes most like it, since those tend to share its regulators. For the correlation
``x`` of that with a regulator, in units of its usual size::

    odds ~ (x² + 2) * abundance * response * (1.6 if x > 0 else 1)
    score = sparse ** belief * dense ** (1 - belief)

The belief is the data's own: see :func:`belief_in_fit`. No probability changes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import logsumexp

from genewire.arrays import BoolArray, FloatArray, IntArray, SingleArray, thin
from genewire.methods.infer import settings
from genewire.methods.infer.evidence import (
    Block,
    Cost,
    PairScores,
    Problem,
    best,
)
from genewire.methods.infer.levels import square_roots
from genewire.methods.infer.short_courses import Correlator
from genewire.methods.infer.steady_model import Regression, posterior
from genewire.prepare.roles import Roles
from genewire.stages import Columns, Runner, Stage
from genewire.stats.rows import centre, fit_intercepts, number_groups, unit_rows

# The best pairs of all are ranked, and the best few of each target.
_RANKED_PAIRS, _FEWEST_KEPT = 800_000, 5
_MOST_NEIGHBOURS_SEARCHED = 8_000
_PROBES, _PROBED_GENES, _PROBED_SAMPLES = 200, 1_000, 300
_DENSE_SHARES = np.array([0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.99])
_BATCH = 256
_TINY = 1e-30


def steadied(problem: Problem, columns: IntArray) -> FloatArray:
    """Some samples' values, on the scale where their noise is even."""
    values = problem.values
    values = values if len(columns) == values.shape[1] else values.take(columns, axis=1)
    return square_roots(values) if problem.roots else values


def standardised(
    values: FloatArray,
    groups: IntArray | None = None,
    free: BoolArray | None = None,
    *,
    clip: float = 6.0,
) -> FloatArray:
    """Rows of length one, centred in groups and clipped, with zeros where they are not ``free``."""

    def centred(rows: FloatArray) -> FloatArray:
        if free is None or groups is None:
            return centre(rows, groups)
        return fit_intercepts(rows * free, number_groups(groups.tolist()), free.astype(np.float64))[
            0
        ]

    values = values / (np.abs(values).max(axis=1, keepdims=True) + 1e-300)
    farthest = clip / np.sqrt(values.shape[1])
    return unit_rows(centred(unit_rows(centred(values), values).clip(-farthest, farthest)))


def abundance(values: FloatArray, regulators: IntArray) -> FloatArray:
    """A weight for each regulator: abundant ones have more targets. Centred data give all one."""
    levels = values[regulators]
    levels = levels / (np.abs(levels).max() + 1e-300)
    standing = (levels.mean(axis=1) - levels.mean()) / (levels.std() + _TINY)
    return np.asarray(np.exp(settings.ABUNDANCE * standing.clip(-2.5, 2.5)))


@dataclass(frozen=True, eq=False)
class Coexpression:
    values: FloatArray
    profiles: SingleArray
    """Whitened, and of length one."""
    neighbours: "csr_array[np.float32]"
    """Genes by genes: each one's correlations with those most like it, or most opposite."""
    deviations: FloatArray
    ranges: FloatArray
    """Each gene's range, in its standard deviations."""

    @classmethod
    def of(cls, values: FloatArray, runner: Runner) -> Self:
        levels = standardised(values)
        genes, samples = levels.shape
        profiles = whitened(levels, settings.WHITENING_RIDGE * genes / samples)
        ranges = np.ptp(levels, axis=1) * np.sqrt(samples)
        deviations = (values / np.abs(values).max()).std(axis=1)
        return cls.of_profiles(values, profiles, deviations, ranges, runner)

    @classmethod
    def of_profiles(
        cls,
        values: FloatArray,
        profiles: SingleArray,
        deviations: FloatArray,
        ranges: FloatArray,
        runner: Runner,
    ) -> Self:
        genes, deviations = len(profiles), deviations + _TINY
        variable = np.argsort(-deviations, kind="stable")[:_MOST_NEIGHBOURS_SEARCHED]
        among, count = profiles[variable], min(settings.NEIGHBOURS, len(variable) - 1)

        def nearest(rows: range) -> Columns:
            likeness = profiles[rows.start : rows.stop] @ among.T
            likeness[np.array(rows)[:, None] == variable] = 0.0
            places = np.argpartition(np.abs(likeness), -count, axis=1)[:, -count:]
            return {"gene": variable[places], "tie": np.take_along_axis(likeness, places, axis=1)}

        found = runner.map(
            Stage(name="finding like genes", units=genes, work=nearest, batch=_BATCH)
        )
        ties = found["tie"].ravel(), found["gene"].ravel(), np.arange(genes + 1) * count
        return cls(values, profiles, csr_array(ties, shape=(genes, genes)), deviations, ranges)

    def join(
        self,
        fitted: PairScores,
        belief: float,
        lagged: Correlator | None,
        roles: Roles,
        runner: Runner,
    ) -> PairScores:
        """The fitted pairs and the best others, scored on both kinds of evidence."""
        regulators = self.profiles[roles.regulators]
        gain = settings.BORROWING / (1 + abs(self.neighbours).sum(axis=1))
        borrowed = diags_array(gain.astype(np.float32), format="csr") @ self.neighbours
        pooled = self.profiles + borrowed @ self.profiles
        # A regulator that is its target's neighbour must not count as its own witness.
        witnesses = borrowed[:, roles.regulators]

        def correlations(genes: IntArray) -> FloatArray:
            ties = pooled[genes] @ regulators.T - witnesses[genes].toarray()
            return np.where(genes[:, None] == roles.regulators, 0.0, ties.astype(np.float64))

        # A regulator that is like many genes says less of each, as in CLR (Faith et al. 2007).
        usual = (
            np.mean(correlations(thin(np.arange(len(pooled)), _PROBED_GENES)) ** 2, axis=0) + _TINY
        )
        unit = np.sqrt(usual * usual.mean())
        response = (self.deviations / self.deviations.mean()) ** settings.RESPONSE
        weights = abundance(self.values, roles.regulators) * response[roles.regulators]
        weights /= weights.sum() * (1 + settings.DENSE_FLOOR) * settings.ACTIVATION
        floor = settings.SCREENED_OUT * (1 - belief) * fitted.score.sum() / roles.n_pairs + _TINY

        def update(genes: IntArray, block: Block) -> Block:
            ties = correlations(genes)
            odds = (ties**2 / unit + settings.DENSE_FLOOR) * weights * response[genes, None]
            odds[ties > 0] *= settings.ACTIVATION
            slopes = (
                np.copysign(self.profiles[genes] @ regulators.T, ties)
                * self.ranges[roles.regulators]
            )
            if lagged is not None:
                ratios, delayed = lagged.match(genes)
                odds, slopes = odds * ratios, np.where(ratios > 1, delayed, slopes)
            dense = odds / (1 + odds)
            score = np.minimum(block.score + floor, 1.0) ** belief * dense ** (1 - belief)
            fits = block.score > np.minimum(dense, 0.5)
            weight = np.where(fits, block.weight, slopes)
            return Block(score, block.probability, weight)

        return rescore(fitted, update, roles, runner, name="ranking the pairs")


def rescore(
    scores: PairScores,
    update: Callable[[IntArray, Block], Block],
    roles: Roles,
    runner: Runner,
    *,
    name: str,
) -> PairScores:
    """Update every pair, a few targets at a time, and keep the best beside those already held."""
    least = -np.inf
    if roles.n_pairs > _RANKED_PAIRS:
        probes = thin(roles.targets, _BATCH)
        probed = update(probes, scores.block(probes, roles.regulators)).score
        least = np.quantile(probed, 1 - _RANKED_PAIRS / roles.n_pairs)

    def work(units: range) -> Columns:
        genes, allowed = roles.targets[units.start : units.stop], roles.allowed(units)
        before = scores.block(genes, roles.regulators)
        after = update(genes, before)
        kept = (after.score > least) | (before.score > 0) | (after.probability > 0.1)
        kept |= best(after.score * allowed, _FEWEST_KEPT)
        return vars(after.pairs(kept & allowed, genes, roles.regulators))

    stage = Stage(name=name, units=len(roles.targets), work=work, batch=_BATCH)
    return PairScores(**runner.map(stage))


def belief_in_fit(fitted: PairScores, roles: Roles, explained: FloatArray) -> float:
    """The sparse fit is believed unless ridge predicts better, and then as far as it proves edges.

    ``explained`` is what the fit had to explain, be it levels or steps. The sum of a target's
    squared probabilities is about its number of sure regulators.
    """
    sure = fitted.probability @ fitted.probability / len(roles.targets) + settings.LEAST_SURE
    doubt = max(ridge_advantage(explained, roles), 0.0) / 2
    share = sure**2 / (sure**2 + doubt**2)
    return float(settings.LEAST_BELIEF + (1 - settings.LEAST_BELIEF) * share)


def ridge_advantage(values: FloatArray, roles: Roles) -> float:
    """How much better ridge on all genes predicts a target's sample than a few regulators, in nats.

    A marginal likelihood is that of predicting each sample from those before it, so neither model
    is judged on a sample that it was fitted to.
    """
    levels = standardised(thin(values.T, _PROBED_SAMPLES).T)
    varied = np.flatnonzero(levels.any(axis=1))
    probes, samples = thin(np.intersect1d(roles.targets, varied), _PROBES), levels.shape[1]
    if not len(probes):
        return 0.0
    members = np.union1d(probes, thin(varied, _PROBED_GENES))
    components, spectrum = _components(levels[members])
    weights = _DENSE_SHARES / (1 - _DENSE_SHARES) * samples / len(members)
    precision = 1 / (1 + np.outer(spectrum, weights))
    left = components[np.searchsorted(members, probes)] ** 2 @ precision
    # Taking a gene out of its own predictors is an update of rank one.
    kept = 1 - weights * left
    twice = np.log(precision).sum(axis=0) - np.log(kept) - (samples - 1) * np.log(left / kept)
    dense = logsumexp(twice / 2, axis=1) - np.log(len(weights))

    regulators = thin(roles.regulators, 2 * _PROBED_GENES)
    terms = levels[regulators]
    cross = levels[probes] @ terms.T
    log_odds = np.where(probes[:, None] == regulators, -np.inf, -np.log(len(regulators)))
    products = terms @ terms.T, np.zeros_like(cross), cross, np.ones(len(probes))
    sparse = posterior(Regression(*products, log_odds, 3 / samples, samples - 1)).log_evidence
    return float(np.mean(dense - sparse + np.log(2)) / samples)


def whitened(levels: FloatArray, ridge: float) -> SingleArray:
    """Rows of length one, with the components that are stronger than the ridge turned down."""
    components, spectrum = _components(levels)
    components /= np.sqrt(spectrum + ridge)
    return unit_rows(components).astype(np.float32)


def _components(levels: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The rows along their principal axes, and each axis' sum of squares."""
    wide = levels.shape[1] > len(levels)
    spectrum, axes = np.linalg.eigh(levels @ levels.T if wide else levels.T @ levels)
    spectrum = np.maximum(spectrum, 0.0)
    return axes * np.sqrt(spectrum) if wide else levels @ axes, spectrum


def coexpression_workload(roles: Roles, n_genes: int, n_samples: int) -> Cost:
    axes, searched = min(n_genes, n_samples), min(n_genes, _MOST_NEIGHBOURS_SEARCHED)
    seconds = 1e-10 * axes * (n_genes * n_samples + 2 * axes**2)
    seconds += n_genes * searched * (5e-9 + 2e-11 * axes) + 6e-8 * roles.n_pairs
    kept = min(roles.n_pairs, _RANKED_PAIRS + _FEWEST_KEPT * len(roles.targets))
    return Cost(seconds + 1e-6 * kept, 40 * n_genes * n_samples + 250 * kept)
