"""Edges from steady states. ``steady_model`` has the regression; this module judges its finds.

A regulator that is sure to be in a target's regression may still not act on it::

    probability = inclusion * e / (e + k background + overlap / 2) / (1 + odds of a sibling)

A small squared effect ``e`` may stand for a hidden cause, or mend the noise of a like regulator.
And if a protein's activity is hidden, the target that tracks it best passes for the regulator of
its siblings. Correlations cannot tell the two apart, but variances can (Peters and Bühlmann 2014):
see :func:`sibling_odds`.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from genewire.arrays import FloatArray, IntArray, spread
from genewire.errors import LimitError
from genewire.methods.infer import settings
from genewire.methods.infer.coexpression import abundance, standardised, steadied
from genewire.methods.infer.empirical_bayes import Priors, TargetFit, fit_targets
from genewire.methods.infer.evidence import Cost, PairScores, Problem, best, look_up, pair_keys
from genewire.methods.infer.layout import FEWEST_SAMPLES, States
from genewire.methods.infer.sampler import MOST_DF
from genewire.methods.infer.steady_model import SHARES, SteadyModel
from genewire.prepare.roles import Roles
from genewire.stages import Columns, Runner
from genewire.stats.rows import centre, correlation_rows

_PILOTS = 64
_RARE_REGIME = 0.1
_LARGEST_LOG_FACTOR = 20.0
_CERTAIN = 1 - 1e-6
_LIKELY = 0.3
# Now and then a sibling is as quiet as any regulator, so no ratio counts as lower than this.
_LEAST_SHARE = 0.55
_SIBLING_SHARES = np.linspace(0.01, 0.99, 50)
_MOST_MODEL_BYTES = 4 * 2**30
_TINY = 1e-300


def fit_steady(problem: Problem, states: States, runner: Runner) -> PairScores:
    """The best pairs of each target. A weight is in the target's standard deviations."""
    roles, values = problem.roles, steadied(problem, states.columns)
    values = values / np.abs(values).max()
    groups, worth = states.groups, min(states.effective_size(values) / values.shape[1], 1.0)
    df = worth * (len(groups) - len(np.unique(groups)) - problem.spent_df)
    if not (can_call := df >= FEWEST_SAMPLES - 1):
        groups, df = np.zeros_like(groups), len(groups) - 1
    calm, clip = _calmed(values, groups), float(np.interp(df, *settings.CLIP))
    levels = responses = standardised(calm, groups, clip=clip)
    if problem.forced is not None:
        responses = standardised(calm, groups, ~problem.forced[:, states.columns], clip=clip)
    df *= min(settings.STEADY_TEMPERING, MOST_DF / (MOST_DF + df))
    pairs = _fit_pairs(SteadyModel(levels, responses, roles.regulators, df), roles, runner)

    source, target, inclusion = pairs["source"], pairs["target"], pairs["inclusion"]
    explained, overlap = pairs["coefficient"] ** 2, settings.OVERLAP_RATIO * pairs["overlap"]
    weights = abundance(values, roles.regulators)[np.searchsorted(roles.regulators, source)]
    score = inclusion * explained / (explained + overlap + _TINY)
    effects = csr_array((inclusion * pairs["coefficient"], (target, source)), (len(levels),) * 2)
    background = pairs["share"] * np.sum((responses - effects @ levels) ** 2, axis=1)[target]
    # Among many hidden causes no module follows one factor, so the background must speak for them.
    many = np.interp(pairs["share"].mean(), settings.MANY_CAUSES, (0.0, 1.0))
    indirect = np.interp(many, (0.0, 1.0), settings.BACKGROUND_RATIO) * background + overlap
    explained *= weights
    probability = can_call * inclusion * explained / (explained + indirect + _TINY)
    likely, scales = score > _LIKELY, centre(values, groups).std(axis=1)
    even = settings.LISTED_SIBLING_RATIO if problem.listed else settings.SIBLING_RATIO
    even *= settings.SCALED_SIBLINGS if problem.scaled else 1.0
    siblings = sibling_odds(source[likely], target[likely], responses, scales, df, even)
    probability /= 1 + siblings[source] * (1 - many * problem.listed)

    ranges = np.ptp(levels, axis=1) * np.sqrt(levels.shape[1])
    # Among pairs that are all but certain, abundance breaks the ties.
    score *= (weights / weights.max()) ** 0.25
    wanted, effect = np.isin(target, roles.targets), pairs["coefficient"] * ranges[source]
    return PairScores(
        pair_keys(source, target)[wanted], score[wanted], probability[wanted], effect[wanted]
    )


def _calmed(values: FloatArray, groups: IntArray) -> FloatArray:
    """Shrink the samples in which most genes stray far; a few would decide every correlation."""
    levels = correlation_rows(values, groups)
    spread = np.median(np.abs(levels), axis=0) + _TINY
    usual = np.median(spread[np.bincount(groups)[groups] > 1])
    return np.asarray(levels / np.maximum(spread / (settings.NOISIEST_SAMPLE * usual), 1.0))


def sibling_odds(
    source: IntArray,
    target: IntArray,
    levels: FloatArray,
    scales: FloatArray,
    df: float,
    even: float,
) -> FloatArray:
    """For each gene, the odds that it only shares a hidden cause with the targets of its edges.

    A source and its targets are taken to follow one factor, and each has a variance of its own
    beside it. All that varies in a regulator but its measurement reaches its targets, so it has far
    less of its own than they do. A sibling has about as much as the quietest of them. How common
    siblings are is learned from all the sources, and judges those with a single target too.
    ``even`` is the ratio of the two variances that favours neither.
    """
    factors = np.ones(len(levels))
    for gene in np.flatnonzero(np.bincount(source) > 1):
        targets = target[source == gene]
        ties = levels[targets] @ levels[gene]
        # Spearman's triads, pooled: the share of the source's variance that is the factor.
        with_source = (ties @ ties) ** 2 - np.sum(ties**4)
        with_each_other = np.sum((ties @ levels[targets]) ** 2) - ties @ ties
        reliability = with_source / (max(with_each_other, with_source) + _TINY) + _TINY
        own = (1 - reliability + 1 / df) * scales[gene] ** 2
        quietest = np.min((1 - ties**2 / reliability) * scales[targets] ** 2)
        ratio = own / quietest if quietest > own else 1.0
        power = settings.SIBLING_POWER * (1 - 1 / len(targets))
        factors[gene] = max(ratio / even, _LEAST_SHARE) ** power
    likelihood = np.log1p(np.outer(factors[factors != 1] - 1, _SIBLING_SHARES)).sum(axis=0)
    share = softmax(likelihood) @ _SIBLING_SHARES
    odds = share / (1 - share)
    # Where siblings are the rule, the quietest of many look like causes, so the odds count twice.
    return np.asarray(factors * max(odds, odds**2))


def _fit_pairs(model: SteadyModel, roles: Roles, runner: Runner) -> Columns:
    """Ordered by target and then by source. An inclusion excludes that of the reverse edge."""
    priors = _DirectedPriors(_fitted_roles(roles), model)
    fit, rounds = partial(_fit, model, priors), settings.STEADY_ROUNDS
    pairs = dict(
        fit_targets(fit, priors, runner, rounds=rounds, purpose="from the steady states", batch=64)
    )
    source, target, odds = pairs["source"], pairs["target"], pairs.pop("odds")
    reverse = look_up(pair_keys(source, target), odds, pair_keys(target, source), 0.0)
    return pairs | {"inclusion": odds / (1 + odds + reverse)}


def _fitted_roles(roles: Roles) -> Roles:
    """The roles with every regulator as a target, where that is needed to judge a direction."""
    if roles.candidates is not None or not np.isin(roles.targets, roles.regulators).any():
        return roles
    return replace(roles, targets=np.union1d(roles.targets, roles.regulators))


class _DirectedPriors(Priors):
    """One correlation cannot be evidence for both ``a -> b`` and ``b -> a``.

    So a pair has three states, with odds 1, ``x`` and ``y``, and while ``b`` is fitted its prior
    odds for ``a`` are divided by ``1 + y``: belief propagation. The direction goes to the likelier
    hub, or to the side where the edge explains more; failing both, it stays a toss-up.
    """

    def __init__(self, roles: Roles, model: SteadyModel) -> None:
        super().__init__(roles, regimes=len(SHARES))
        _, both, columns = np.intersect1d(roles.targets, roles.regulators, return_indices=True)
        self.subsample = np.union1d(self.subsample, both)
        self._two_way = np.ix_(np.searchsorted(self.subsample, both), columns)
        # The last row of the next two serves the targets that have none yet.
        self.rows = np.full(len(roles.targets), -1)
        self.reverse_odds = np.zeros((len(self.subsample) + 1, len(roles.regulators)))
        self.log_factors = np.zeros_like(self.reverse_odds)
        pilots = spread(len(roles.targets), _PILOTS)
        weights = model.fit(roles.targets[pilots], self.odds_of(pilots), self.regimes)[1]
        self.common = weights.mean(axis=0) >= _RARE_REGIME

    def odds_of(self, units: IntArray) -> FloatArray:
        return np.array([self.odds(unit) for unit in units.tolist()])

    def update(self, fits: Columns) -> None:
        odds, factors = self.odds_of(self.subsample), fits["factors"]
        self.rows[self.subsample] = np.arange(len(odds))
        self.log_factors[:-1] = np.log(factors)
        self.reverse_odds[self._two_way] = (odds * factors)[self._two_way].T
        super().update(
            {**fits, "factors": np.where(odds > 0, factors / (1 + self.reverse_odds[:-1]), 1)}
        )


def _fit(
    model: SteadyModel, priors: _DirectedPriors, units: IntArray, number: int
) -> Iterator[TargetFit]:
    roles, rows, odds = priors.roles, priors.rows[units], priors.odds_of(units)
    directed = odds / (1 + priors.reverse_odds[rows])
    fit, regimes = model.fit(roles.targets[units], directed, priors.regimes * priors.common)
    chance = fit.inclusion.clip(_TINY, _CERTAIN)
    log_factors = np.log(chance / (1 - chance)) - np.log(directed + _TINY)
    log_factors[chance == _CERTAIN] = np.inf
    log_factors = log_factors.clip(-_LARGEST_LOG_FACTOR, _LARGEST_LOG_FACTOR)
    # Half of the last round's is kept, so that directions do not swing.
    log_factors += (rows >= 0)[:, None] * (priors.log_factors[rows] - log_factors) / 2
    factors = np.exp(log_factors)
    if number:
        yield from (
            TargetFit(row, {}, regimes=own) for row, own in zip(factors, regimes, strict=True)
        )
        return
    row, column = kept = np.nonzero(best(odds * factors, settings.SHORTLIST) & (odds > 0))
    pairs = {
        "source": roles.regulators[column],
        "target": roles.targets[units[row]],
        "odds": odds[kept] * factors[kept],
        "coefficient": fit.effect[kept] / (fit.inclusion[kept] + _TINY),
        "overlap": fit.overlap[kept],
        "share": (regimes @ SHARES)[row],
    }
    yield TargetFit(np.empty(0), pairs)


def steady_workload(roles: Roles, n_genes: int, n_samples: int) -> Cost:
    """Refuses a model that is too large. The constants are fitted to ``benchmarks.infer_scale``."""
    regulators, targets = len(roles.regulators), len(_fitted_roles(roles).targets)
    learned = min(targets, regulators + settings.SUBSAMPLE)
    model_bytes = regulators * (64 * learned + 32 * regulators + 24 * n_samples)
    if model_bytes > _MOST_MODEL_BYTES:
        raise LimitError(
            f"The model of {regulators:,} regulators in {n_samples:,} steady states would take "
            f"{model_bytes / 2**30:.1f} GiB. The limit is {_MOST_MODEL_BYTES / 2**30:.0f} GiB.",
            remedy="Name fewer 'regulators', or select fewer samples.",
            field="regulators",
        )
    each = 3e-5 + regulators * (3e-7 + 1e-10 * min(regulators, n_samples))
    seconds = (settings.STEADY_ROUNDS * learned + targets) * each
    return Cost(seconds, model_bytes + 40 * n_genes * n_samples + 4_000 * targets)
