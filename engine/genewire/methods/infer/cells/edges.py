"""Each target's regulators, by the regression of ``steady_model``, and how likely each is an edge.

A pair must stand its ``trial``. Its probability is that it is proven there, times that no hidden
cause lies behind it, times the share of its correlation that other regulators leave to it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, softmax

from genewire.arrays import FloatArray, IntArray
from genewire.methods.infer import settings
from genewire.methods.infer.cells.confounders import CellBlock
from genewire.methods.infer.cells.correlations import Correlations
from genewire.methods.infer.cells.trial import try_pairs
from genewire.methods.infer.empirical_bayes import Priors, TargetFit, bayes_factors, fit_targets
from genewire.methods.infer.evidence import LEAST_PROBABILITY, PairScores, best, look_up, pair_keys
from genewire.methods.infer.steady_model import Regression, posterior
from genewire.prepare.cells import Cells
from genewire.prepare.roles import Roles
from genewire.stages import Columns, Runner

_LIKELY = 0.1
# The tetrads that other causes give, and the shares of a source's proven pairs that may be edges.
# A sibling that follows its regulator closely gives about 1.2.
_OTHER_TETRADS = np.array([0.0, 0.3, *np.geomspace(1.2, 6, 10)])
_SHARES = np.array([0.01, 0.3, 0.6, 0.9])
_EM_ROUNDS = 30
# So that one or two edges do not decide the order of all pairs.
_UNPROVEN = 20
_TINY = 1e-30


def fit_edges(
    correlations: Correlations,
    cells: Cells,
    strict: Sequence[CellBlock],
    roles: Roles,
    listed: bool,
    runner: Runner,
) -> tuple[PairScores, float]:
    """The pairs, and how far to believe their order: as far as those that are proven are edges."""
    pairs = _regress(correlations, roles, runner)
    source, target, inclusion = pairs["source"], pairs["target"], pairs["inclusion"]
    likely = np.flatnonzero(inclusion > _LIKELY)
    likely = likely[np.argsort(source[likely], kind="stable")]
    trial = try_pairs(source[likely], target[likely], correlations, cells, strict, runner)

    df, coefficient = _effective_df(correlations.df), pairs["coefficient"][likely]
    size = settings.CELL_EFFECT**2 * df
    squares = np.maximum(trial["z"] * np.sign(coefficient), 0.0) ** 2
    squares *= min(df / max(sum(block.df for block in strict), 1), 1.0)
    log_factors = (squares * size / (1 + size) - np.log1p(size)) / 2
    proven = np.minimum(inclusion[likely], expit(np.log(pairs["odds"][likely]) + log_factors))
    direct = _no_hidden_cause(source[likely], trial, proven)
    direct *= (coefficient / (trial["correlation"] + _TINY)).clip(0, 1)
    direct /= 1 + (trial["rival"] / settings.RIVAL_RATIO) ** settings.RIVAL_POWER

    probability, score = np.zeros(len(source)), settings.UNTRIED * inclusion
    probability[likely] = proven * direct
    keys, weight = pair_keys(source, target), pairs["coefficient"] * correlations.ranges[source]
    # One correlation cannot be evidence for both directions.
    reverse = look_up(keys, probability, pair_keys(target, source), 0.0)
    probability *= (1 - reverse) / (1 - probability * reverse + _TINY)
    share = np.sum(probability > LEAST_PROBABILITY) / (proven.sum() + _UNPROVEN)
    belief = float(share**2 / (share**2 + settings.EVEN_BELIEF**2))
    score += (1 - score) * probability
    probability *= 1.0 if listed else settings.UNLISTED_SHARE
    return PairScores(keys, score, probability, weight), belief


def _effective_df(df: float) -> float:
    """However many the cells, a faint correlation is as likely the model's fault as an edge."""
    return 1 / (1 / (settings.STEADY_TEMPERING * max(df, 1)) + 1 / settings.MOST_CELLS)


def _regress(correlations: Correlations, roles: Roles, runner: Runner) -> Columns:
    """Each target's best pairs, ordered by target and then by source."""
    priors, df = Priors(roles), _effective_df(correlations.df)
    gram = correlations.of(roles.regulators, roles.regulators)
    ridge = 1 / (settings.CELL_EFFECT**2 * df)

    def fit(units: IntArray, number: int) -> Iterator[TargetFit]:
        genes, odds = roles.targets[units], np.array([priors.odds(unit) for unit in units.tolist()])
        cross = correlations.of(genes, roles.regulators)
        log_odds = np.log(odds, out=np.full(odds.shape, -np.inf), where=odds > 0)
        found = posterior(
            Regression(gram, np.zeros_like(cross), cross, np.ones(len(genes)), log_odds, ridge, df)
        )
        if number:
            yield from (TargetFit(row, {}) for row in bayes_factors(found.inclusion, odds))
            return
        row, column = kept = np.nonzero(best(found.inclusion, settings.SHORTLIST) & (odds > 0))
        pairs = {
            "source": roles.regulators[column],
            "target": genes[row],
            "odds": odds[kept],
            "inclusion": found.inclusion[kept],
            "coefficient": found.effect[kept] / (found.inclusion[kept] + _TINY),
        }
        yield TargetFit(np.empty(0), pairs)

    return fit_targets(fit, priors, runner, rounds=1, purpose="from the cells", batch=32)


def _no_hidden_cause(source: IntArray, trial: Columns, proven: FloatArray) -> FloatArray:
    """Each pair's tetrad speaks, with those of its source and of all sources as its prior."""

    def density(means: FloatArray, deviations: FloatArray) -> FloatArray:
        variances = trial["error"][:, None] ** 2 + deviations**2
        variances += np.outer(trial["relative_variance"], means**2)
        each = np.exp(-((trial["tetrad"][:, None] - means) ** 2) / (2 * variances))
        return np.asarray(np.mean(each / np.sqrt(variances), axis=1) + 1e-9)

    factors = density(*np.array(settings.DIRECT_TETRAD)[:, None])
    factors /= density(_OTHER_TETRADS, 0.2 * _OTHER_TETRADS.clip(1))
    likelihood = 1 + np.outer(factors - 1, _SHARES)
    sources, own = np.unique(source, return_inverse=True)
    evidence, counts = np.zeros((len(sources), len(_SHARES))), np.ones(len(_SHARES))
    np.add.at(evidence, own, proven[:, None] * np.log(likelihood))
    kinds = evidence
    for _ in range(_EM_ROUNDS if len(sources) else 0):
        kinds = softmax(evidence + np.log(counts), axis=1)
        counts = kinds.sum(axis=0) + 0.5
    return np.asarray(np.vecdot(kinds[own], np.outer(factors, _SHARES) / likelihood))
