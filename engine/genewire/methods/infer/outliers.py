"""Telling outliers from responses, where an experiment has no replicate to check them against.

One large change could be either. But outliers strike all samples at one rate, controls included,
while responses gather in the experiments whose gene has many targets and spare the others. So the
changes are counted by size and sign, and in each such class an experiment is expected to have::

    genes * (noise + outliers + activity * responses)

Activity is zero in a control, and otherwise follows a gamma distribution, which is most likely a
broad one. The rates of the outliers and of the responses are fitted by EM.

A network without hubs spreads its responses as evenly as outliers. It is known by its clean
controls, or because its changes are passed on, as no outlier is.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d
from scipy.sparse import csr_array
from scipy.special import expit, gammainc, logsumexp, softmax, stdtr

from genewire.arrays import BoolArray, FloatArray, IntArray
from genewire.methods.infer import settings

NOISE_DF = 15
"""Of a z-score's t distribution. A kernel takes the power ``(1 + 15) / 2`` by squaring thrice."""
# The classes, in standard errors. The outermost take in all that is larger.
_SIZES = np.array([3.0, 4.0, 5.5, 8.0, 12.0, 20.0, 40.0, 80.0])
_BORDERS = np.concatenate([-_SIZES[::-1], _SIZES])
_ORDINARY = len(_SIZES) - 1
_LARGE = np.arange(len(_BORDERS) - 1) != _ORDINARY
# From the lower tail, since differences near one would round to zero.
_NOISE = np.abs(np.diff(stdtr(NOISE_DF, -np.abs(_BORDERS))))[_LARGE]
# The share of the genes that respond, and the means and shapes that its distribution may have.
_ACTIVITIES = np.append(0.0, np.geomspace(1e-5, 1.0, 60))
_MEANS, _SHAPES = (
    axis.reshape(-1, 1)
    for axis in np.meshgrid(np.geomspace(1e-4, 0.5, 30), [0.1, 0.25, 0.6, 2.0, 20.0])
)
_STEPS = np.concatenate([[0.0], (_ACTIVITIES[1:] + _ACTIVITIES[:-1]) / 2, [np.inf]])
_FAMILIES = np.maximum(np.diff(gammainc(_SHAPES, _STEPS * _SHAPES / _MEANS)), 1e-12)
# Failing other evidence, changes that are spread evenly are taken for outliers, though narrowly.
_LOG_PRIOR = np.where(_SHAPES[:, 0] > 1, -settings.OUTLIER_LOG_FACTOR - 2, 0.0)
_ITERATIONS = 60
# A change of this size is followed to the next genes. They move as it predicts this often among
# responses alone, and this often among outliers too. The paths share their changes, so each counts
# by half, and their failures cannot prove outliers alone.
_PLAIN_CHANGE = 5.5
_FOLLOWED, _FOLLOWED_BY_CHANCE = 0.8, 0.55
_PATH_WEIGHT = 0.5
_MOST_FROM_PATHS = 4.0
_TINY = 1e-300


class Outliers(NamedTuple):
    """All are genes by experiments."""

    density: FloatArray
    """Of outliers as large as this change, for each standard error."""
    share: FloatArray
    """The chance that the change is an outlier, if it is more than noise."""
    doubt: FloatArray
    """That chance where outliers are only suspected, as they must be in a small screen."""


class _Rates(NamedTuple):
    log_likelihood: float
    outliers: FloatArray
    """The share of the genes, for each class."""
    responses: FloatArray
    """The same for each sample."""


def find_outliers(z: FloatArray, cuts: FloatArray, controls: FloatArray) -> Outliers:
    """All are genes by samples. ``cuts`` has the dose of a perturbed gene, and otherwise zero."""
    z = np.where(cuts, 0.0, z)
    classes = _classes(z)
    counts = np.concatenate([_count(classes), _count(_classes(controls))])
    is_control = np.arange(len(counts)) >= z.shape[1]
    mean = counts.mean(axis=0) / len(z)
    clean, dirty = (_fit(counts, is_control, len(z), start) for start in (0 * mean, mean))
    rates, share = np.zeros(len(_LARGE)), np.zeros((len(counts), len(_LARGE)))
    # A class holds few outliers, so it borrows from its neighbours of the same sign.
    rates[_LARGE] = convolve1d(dirty.outliers.reshape(2, -1), [0.2, 0.6, 0.2]).ravel()
    rates *= settings.OUTLIER_MARGIN
    share[:, _LARGE] = rates[_LARGE] / (rates[_LARGE] + dirty.responses + _TINY)
    density, own = (rates / np.diff(_BORDERS))[classes], share[np.arange(z.shape[1]), classes]
    evidence = dirty.log_likelihood - clean.log_likelihood + _not_passed_on(z, cuts)
    if evidence > settings.OUTLIER_LOG_FACTOR:
        return Outliers(density, own, 0 * own)
    suspicion = expit(evidence - settings.OUTLIER_LOG_FACTOR + 1)
    return Outliers(0 * density, 0 * own, suspicion * own)


def _classes(z: FloatArray) -> IntArray:
    return np.searchsorted(_BORDERS[1:-1], z)


def _count(classes: IntArray) -> IntArray:
    """Samples by the classes of large changes."""
    return np.stack([np.sum(classes == each, axis=0) for each in np.flatnonzero(_LARGE)], axis=1)


def _fit(counts: IntArray, is_control: BoolArray, n_genes: int, outliers: FloatArray) -> _Rates:
    """From a first guess at the outliers. A guess of none stays so."""
    sizes = counts.sum(axis=0)
    for _ in range(_ITERATIONS):
        responses = np.outer(_ACTIVITIES, sizes / (sizes.sum() + _TINY))
        rates = _NOISE + outliers + responses
        fit = counts @ np.log(rates).T - n_genes * rates.sum(axis=1)
        fit[is_control] = fit[is_control, :1]
        best = fit.max(axis=1, keepdims=True)
        likelihood = np.exp(fit - best)
        by_family = _LOG_PRIOR + np.log(likelihood @ _FAMILIES.T).sum(axis=0)
        activity = likelihood * (softmax(by_family) @ _FAMILIES)
        activity[is_control, 1:] = 0.0
        activity /= activity.sum(axis=1, keepdims=True)
        excess = activity.T @ counts / rates
        outliers = outliers * excess.sum(axis=0) / (n_genes * len(counts))
        sizes = np.sum(excess * responses, axis=0)
    return _Rates(float(best.sum() + logsumexp(by_family)), outliers, activity @ responses)


def _not_passed_on(z: FloatArray, cuts: FloatArray) -> float:
    """The log Bayes factor for outliers, from whether a gene's responders follow its changes."""
    plain = csr_array(np.sign(z) * (np.abs(z) > _PLAIN_CHANGE))
    predicted = (plain @ (csr_array(cuts.T) @ plain)).tocoo()
    agreement = predicted.data * z[predicted.coords]
    hits = np.sum(agreement > 0) * np.log(_FOLLOWED_BY_CHANCE / _FOLLOWED)
    misses = np.sum(agreement < 0) * np.log((1 - _FOLLOWED_BY_CHANCE) / (1 - _FOLLOWED))
    return min(_PATH_WEIGHT * float(hits + misses), _MOST_FROM_PATHS)
