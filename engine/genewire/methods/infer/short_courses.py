"""Ranking pairs by the shapes of their courses, where the steps are too few for the kinetics.

Over a handful of steps some mixture of regulators fits any target, and noisy regulators, being the
most varied, fit best. A simpler question can still be answered: how closely does the target follow
a delayed copy of one regulator? A shared response passes this test too, so it calls no edge.

A correlation ``r`` over ``n`` effective samples has likelihood ratio ``(1 - r ** 2) ** (-n / 2)``.
"""

import numpy as np

from genewire.arrays import BoolArray, FloatArray, IntArray
from genewire.data.timeline import Timeline
from genewire.jit import kernel
from genewire.methods.infer import settings
from genewire.methods.infer.levels import Levels
from genewire.prepare.roles import Roles
from genewire.stats.rows import centre, unit_rows

RETENTIONS = np.array([1e-9, 0.1, 0.5])
"""The share of a target's distance from its regulator that is left after a median step."""
_CLOSEST = 0.999
_TINY = 1e-12


def follow(levels: FloatArray, timeline: Timeline) -> FloatArray:
    """Retentions by genes by points: a follower of each gene, which starts level with it.

    It solves ``y' = k (x - y)`` exactly, for an ``x`` that is straight between the points.
    """
    decays = -np.log(RETENTIONS)[:, None] * timeline.lengths
    kept = np.exp(-decays)
    of_end = 1 + np.expm1(-decays) / decays
    followers = np.tile(levels, (len(RETENTIONS), 1, 1))
    for step, point in enumerate(timeline.start.tolist()):
        old, new = kept[:, step, None], of_end[:, step, None]
        pull = (1 - old - new) * levels[:, point] + new * levels[:, point + 1]
        followers[..., point + 1] = old * followers[..., point] + pull
    return followers


class Correlator:
    """Courses as vectors whose products are correlations. Replicates' scatter shortens a vector."""

    def __init__(
        self, levels: Levels, with_offsets: BoolArray, roles: Roles, timeline: Timeline
    ) -> None:
        def vectors(courses: FloatArray, genes: IntArray | slice) -> FloatArray:
            courses = np.where(with_offsets[genes, None], centre(courses, timeline.course), courses)
            mean = courses @ timeline.replicates / len(timeline.samples)
            return np.asarray((courses - mean[..., None]) * np.sqrt(timeline.replicates))

        sources, genes = roles.regulators, vectors(levels.means, slice(None))
        lengths = np.sqrt(np.vecdot(genes, genes) + levels.scatter + _TINY)
        self._genes = np.divide(genes, lengths[:, None], order="C")
        reliability = np.linalg.norm(self._genes[sources], axis=1, keepdims=True)
        followers = vectors(follow(levels.means[sources], timeline), sources)
        self._followers = np.multiply(unit_rows(followers), reliability, order="C")
        self._ranges = np.ptp(levels.means[sources], axis=1)
        self._sources, self._samples = sources, settings.MATCH_SAMPLES * shortness(timeline)

    def match(self, targets: IntArray) -> tuple[FloatArray, FloatArray]:
        """Targets by regulators: the odds against a target's average regulator, and the effect."""
        correlations = self._genes[targets] @ self._followers.mT
        unexplained = np.prod(1 - np.minimum(correlations**2, _CLOSEST), axis=0)
        ratios = unexplained ** (-self._samples / 2 / len(RETENTIONS))
        ratios[targets[:, None] == self._sources] = 1.0
        return ratios / ratios.mean(axis=1, keepdims=True), _closest(correlations) * self._ranges

    def correlations(self, columns: IntArray, targets: IntArray) -> FloatArray:
        """Of some pairs, whose sources are given as positions among the regulators."""
        return _closest(_products(self._followers, self._genes, columns, targets))


def shortness(timeline: Timeline) -> float:
    """From 0 to 1: how far correlations take the place of the kinetics in the ranking."""
    return max(1 - len(timeline.start) / settings.STEPS_THAT_SUFFICE, 0.0) ** 2


@kernel(reassociate=True)
def _products(
    followers: FloatArray, genes: FloatArray, columns: IntArray, targets: IntArray
) -> FloatArray:
    products = np.empty((len(followers), len(targets)))
    for retention in range(len(followers)):
        for pair in range(len(targets)):
            product, column, target = 0.0, columns[pair], targets[pair]
            for point in range(genes.shape[1]):
                product += followers[retention, column, point] * genes[target, point]
            products[retention, pair] = product
    return products


def _closest(correlations: FloatArray) -> FloatArray:
    highest, lowest = correlations.max(axis=0), correlations.min(axis=0)
    return np.asarray(np.where(highest > -lowest, highest, lowest))
