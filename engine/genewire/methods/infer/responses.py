"""How far each gene moved in each experiment, beside its noise.

A gene's baseline and noise come from the controls, from the scatter of replicates, and from the
experiments that left it alone. Which those are is learned along with them, as a mixture. A few
samples say little of a variance, so each gene's is drawn towards that of genes of its level, as
far as the genes' variances agree (Smyth 2004).
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from genewire.arrays import BoolArray, FloatArray, IntArray
from genewire.methods.infer import settings
from genewire.methods.infer.experiments import SELF_CONTROLLED, Comparison, Experiment
from genewire.methods.infer.outliers import NOISE_DF, find_outliers
from genewire.stats.rows import group_sums
from genewire.stats.variance import moderate

_ITERATIONS = 12
_FIRST_MOVED_SHARE = 0.1
_MOST_PRIOR_DF = 20.0
_FEW_GENES = 30
_MANY_PERTURBATIONS = 12
_NORMAL_MAD = 0.6745
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Responses:
    """The first six arrays are genes by experiments."""

    z: FloatArray
    """The change, in standard errors."""
    moved: FloatArray
    """The probability that it is neither noise nor an outlier."""
    outliers: FloatArray
    """The density of outliers as large, for each standard error."""
    doubt: FloatArray
    """The chance that a faulty value or sample made it, beyond what the last two allow for."""
    change: FloatArray
    """The same change from -1, the gene is gone, to 1, it has risen many times."""
    forced: BoolArray
    """Whether the gene is the perturbed one."""
    dose: FloatArray
    """For each experiment, how much of its perturbed genes was lost, as ``change`` is."""
    sensitivity: FloatArray
    """For each experiment, the standard errors in one deviation of a single sample."""
    noise: FloatArray
    """For each measured gene, that deviation."""
    unit: FloatArray
    """The same over the gene's deviation in all samples, which is the unit of an edge's weight."""

    def to(self, source: IntArray, target: IntArray) -> FloatArray:
        """Each target's z-score where its source alone was perturbed the most, or else NaN."""
        alone = self.forced & (self.forced.sum(axis=0) == 1)
        strength = np.abs(self.dose) * self.sensitivity
        experiment = np.argmax(alone * strength, axis=1)[source]
        return np.where(alone[source, experiment], self.z[target, experiment], np.nan)


class _Changes(NamedTuple):
    """Those of one comparison, or their sums over the times of a course."""

    z: FloatArray
    change: FloatArray
    sensitivity: FloatArray
    inflation: FloatArray
    noise: FloatArray


def measure_responses(
    values: FloatArray, comparisons: Sequence[Comparison], *, roots: bool, n_stand_ins: int = 0
) -> Responses:
    """``values`` are logs to base 2, or else square roots. Stand-ins follow them, and stay put.

    An experiment that was followed over time counts once, by its mean response: its times are not
    independent.
    """
    parts = [_compare(values, comparison, roots=roots) for comparison in comparisons]
    places: dict[object, list[int]] = defaultdict(list)
    experiments = [each for comparison in comparisons for each in comparison.experiments]
    for place, each in enumerate(experiments):
        places[each.condition, each.names].append(place)
    groups = [np.array(group) for group in places.values()]
    z, change, sensitivity, inflation = (
        _means(np.concatenate([part[field] for part in parts], axis=-1), groups)
        for field in range(4)
    )
    lone = np.array([sum(len(experiments[at].columns) for at in group) == 1 for group in groups])
    experiments = [experiments[group[0]] for group in groups]
    distinct = list({each.names: place for place, each in enumerate(experiments)}.values())
    if len(distinct) >= _MANY_PERTURBATIONS:
        # What most perturbations seem to move follows something else, such as an unrecorded batch.
        z /= _inflation(z.T[distinct])[:, None]
    forced = _forced(experiments, len(values))
    moved = np.full(z.shape, _FIRST_MOVED_SHARE)
    for _ in range(_ITERATIONS):
        moved = _moved(z, moved, forced)
    doses, outliers = _doses(experiments, change), np.zeros(z.shape)
    # Where most genes moved, the sample is bad or the cascade long. Either makes false edges.
    trust = np.ones(z.shape) / np.sqrt(inflation)
    if lone.any():
        controls = _control_z_scores(values, comparisons, roots=roots)
        cuts = forced[:, lone] * doses[lone]
        outliers[:, lone], share, doubt = find_outliers(z[:, lone], cuts, controls)
        moved[:, lone] *= 1 - share
        trust[:, lone] *= 1 - doubt
    noise = np.mean([part.noise for part in parts], axis=0)
    unit = np.pad(noise / (values.std(axis=1) + 1e-300), (0, n_stand_ins))
    z, moved, outliers, doubt, change = (
        np.pad(each, ((0, n_stand_ins), (0, 0))) for each in (z, moved, outliers, 1 - trust, change)
    )
    forced = _forced(experiments, len(z))
    return Responses(z, moved, outliers, doubt, change, forced, doses, sensitivity, noise, unit)


def true_controls(values: FloatArray, comparison: Comparison) -> IntArray:
    """The controls, less those that plainly have another baseline than the experiments."""
    controls = comparison.controls
    if len(comparison.experiments) < SELF_CONTROLLED:
        return controls
    levels = values[:, comparison.columns]
    centre = np.median(levels[:, len(controls) :], axis=1, keepdims=True)
    distance = np.median(np.abs(levels - centre), axis=0)
    near: BoolArray = distance[: len(controls)] <= settings.STRAY_CONTROL * np.median(
        distance[len(controls) :]
    )
    # Where most are off, the others are near by chance.
    return controls[near] if 2 * near.sum() >= len(near) else controls[:0]


def _control_z_scores(
    values: FloatArray, comparisons: Sequence[Comparison], *, roots: bool
) -> FloatArray:
    """Genes by controls: each is measured once, as if it were an experiment without replicates."""
    z_scores: dict[int, FloatArray] = {}
    for comparison in comparisons:
        controls = comparison.controls
        if len(controls):
            mocks = tuple(Experiment((), (), (), column) for column in controls[:, None])
            mocked = Comparison(mocks + comparison.experiments, controls[:0])
            found = _compare(values, mocked, roots=roots).z.T
            z_scores.update(zip(controls.tolist(), found, strict=False))
    return np.reshape(list(z_scores.values()), (-1, len(values))).T


def _compare(values: FloatArray, comparison: Comparison, *, roots: bool) -> _Changes:
    experiments, controls = comparison.experiments, comparison.controls
    groups = [each.columns for each in experiments] + ([controls] if len(controls) else [])
    counts, means = np.array([len(group) for group in groups]), _means(values, groups)
    within = values[:, np.concatenate(groups)] - np.repeat(means, counts, axis=1)
    scatter, forced = np.vecdot(within, within), _forced(experiments, len(values))
    tested = slice(len(experiments))

    # The start must not be misled by responses, so it rests on medians and on the typical gene.
    centre = np.median(np.repeat(means, counts, axis=1), axis=1, keepdims=True)
    if len(controls) and len(experiments) < SELF_CONTROLLED:
        centre = means[:, -1:]
    off = np.abs(means - centre) * np.sqrt(counts)
    if np.sum(counts - 1) >= (len(experiments) if len(experiments) >= SELF_CONTROLLED else 1):
        off = np.abs(within[:, np.repeat(counts > 1, counts)]) * np.sqrt(2)
    spread = np.median(off, axis=1)
    spread = np.maximum(spread, np.median(spread)) / _NORMAL_MAD + _TINY
    z = (means - centre)[:, tested] * np.sqrt(counts[tested]) / spread[:, None]
    moved = np.full(forced.shape, _FIRST_MOVED_SHARE)
    quiet = np.ones(means.shape)
    for _ in range(_ITERATIONS):
        moved = _moved(z, moved, forced)
        quiet[:, tested] = np.where(forced, 0, 1 - moved) + 1e-6
        weight = quiet * counts
        total = weight.sum(axis=1, keepdims=True)
        centre = np.vecdot(weight, means)[:, None] / total
        df = np.maximum(quiet.sum(axis=1) - 1, 0) + np.sum(counts - 1)
        variance, df = _variances(
            scatter + np.vecdot(weight, (means - centre) ** 2), df, centre[:, 0]
        )
        # Each experiment is held against the others, lest it draw the baseline to itself.
        others = (total - weight)[:, tested]
        baseline = centre - (weight * (means - centre))[:, tested] / others
        error = np.sqrt(variance[:, None] * (1 / counts[tested] + 1 / np.maximum(others, 1)))
        z = _with_common_tails((means[:, tested] - baseline) / error, df)
    inflation = _inflation(z)
    after = means[:, tested]
    fold = 2 * np.log(after / baseline) if roots else np.log(2) * (after - baseline)
    sensitivity = (
        np.sqrt(1 / (1 / counts[tested] + 1 / (counts.sum() - counts[tested]))) / inflation
    )
    return _Changes(z / inflation, np.tanh(fold / 2), sensitivity, inflation, np.sqrt(variance))


def _moved(z: FloatArray, before: FloatArray, forced: BoolArray) -> FloatArray:
    """One step towards the probability of a response, whose share of all cases is learned."""
    share = (before.sum(where=~forced) + 10 * _FIRST_MOVED_SHARE) / (np.sum(~forced) + 10)
    squares = z**2
    wide = np.log(0.92 / settings.RESPONSE_WIDTH) - 2 * np.log1p(
        squares / (3 * settings.RESPONSE_WIDTH**2)
    )
    moved: FloatArray = expit(logit(share) + wide + squares / 2)
    return moved


def _variances(
    squares: FloatArray, df: FloatArray, level: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Moderated, with their degrees of freedom. A few genes show no trend, and little spread."""
    own, trend = squares / np.maximum(df, 1), level if len(level) >= _FEW_GENES else None
    own = np.maximum(own, 1e-3 * own.mean() + _TINY**2)
    fit = moderate(own, np.maximum(df, 1), covariate=trend, max_prior_df=_MOST_PRIOR_DF)
    borrowed = min(fit.prior_df * (1 + _FEW_GENES / len(level)), _MOST_PRIOR_DF)
    return (squares + borrowed * fit.prior_variances) / (df + borrowed), df + borrowed


def _with_common_tails(t: FloatArray, df: FloatArray) -> FloatArray:
    """Carry Student's t to the sampler's degrees of freedom, if it has fewer."""
    own = np.minimum(df, NOISE_DF)[:, None]
    normal = (own - 0.5) * np.log1p(t**2 / own)
    carried: FloatArray = np.sqrt(NOISE_DF * np.expm1(normal / (NOISE_DF - 0.5)))
    return np.copysign(carried, t)


def _inflation(z: FloatArray) -> FloatArray:
    """How much wider than noise the bulk of an experiment's changes is, as in a bad sample."""
    width = np.median(np.abs(z), axis=0) / _NORMAL_MAD
    inflation: FloatArray = np.maximum(width / (1 + 3 / np.sqrt(len(z))), 1)
    return inflation


def _doses(experiments: Sequence[Experiment], change: FloatArray) -> FloatArray:
    """A gene's own change is noisy, so each experiment gets the median of its condition.

    One whose gene plainly rose is an overexpression.
    """
    own = np.array(
        [
            np.mean(
                [change[gene, place] for gene in each.genes if 0 <= gene < len(change)] or [0.0]
            )
            for place, each in enumerate(experiments)
        ]
    )
    conditions = np.unique_inverse([";".join(each.condition) for each in experiments])[1]
    typical = np.array([np.median(np.abs(own[conditions == each])) for each in conditions])
    # From the symmetric scale to the share that was lost.
    size = np.where(typical < settings.LEAST_VISIBLE_DOSE, 1.0, 2 * typical / (1 + typical))
    return np.where(own > np.maximum(typical / 2, settings.LEAST_VISIBLE_DOSE), size, -size)


def _forced(experiments: Sequence[Experiment], n_genes: int) -> BoolArray:
    forced = np.zeros((n_genes, len(experiments)), dtype=np.bool_)
    for place, each in enumerate(experiments):
        forced[[gene for gene in each.genes if 0 <= gene < n_genes], place] = True
    return forced


def _means(values: FloatArray, groups: Sequence[IntArray]) -> FloatArray:
    counts = np.array([len(group) for group in groups])
    labels = np.repeat(np.arange(len(groups)), counts)
    return np.asarray(group_sums(values[..., np.concatenate(groups)], labels) / counts)
