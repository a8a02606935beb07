"""One target's regression over the steps of the time courses.

    whitened step = sum(coefficient * term) + noise,    coefficient ~ N(0, noise ** 2)

A term is a regulator in one of a few shapes, or an outside input, and its size states how large an
effect is expected of it. The likelihood is tempered (Grünwald and van Ommen 2017).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from genewire.arrays import FloatArray, IntArray
from genewire.methods.infer import settings
from genewire.methods.infer.empirical_bayes import Priors
from genewire.methods.infer.kinetics import N_REGIMES, RETENTION, Kinetics
from genewire.methods.infer.levels import Levels
from genewire.methods.infer.sampler import Targets, Terms, sample_posteriors, tempered
from genewire.methods.infer.screening import cross_products, screen

# Where in a regulator's range its effect may switch on. The other shape is a straight line.
_THRESHOLDS = np.array([[0.2], [0.5], [0.8]])
_CACHED_VALUES, _FEWEST_TERMS = 8_000, 32
N_SHAPES = 1 + len(_THRESHOLDS)


def regulator_terms(levels: FloatArray) -> FloatArray:
    """Regulators by shapes by steps, every shape rising by ``EFFECT_SIZE``."""
    span, steepness = np.ptp(levels, axis=1, keepdims=True), settings.SWITCH_STEEPNESS
    position = ((levels - levels.min(axis=1, keepdims=True)) / np.maximum(span, 1e-6))[:, None]
    rise = expit(steepness * (1 - _THRESHOLDS)) - expit(-steepness * _THRESHOLDS)
    switches = expit(steepness * (position - _THRESHOLDS)) / rise
    return np.asarray(settings.EFFECT_SIZE * np.concatenate([position, switches], axis=1))


class Sampled(NamedTuple):
    """The arrays run over the targets along their first axis."""

    regulators: IntArray
    """Those that were sampled among, as positions among all the regulators."""
    inclusion: FloatArray
    effect: FloatArray
    """Both by those regulators and their shapes."""
    inputs: FloatArray
    input_effect: FloatArray
    regimes: FloatArray
    factors: FloatArray
    """Every regulator's Bayes factor from screening; one where there was none."""


class Regressions:
    """The terms as one kinetics sees them, which all of its targets share."""

    def __init__(self, regulators: FloatArray, inputs: FloatArray, kinetics: Kinetics) -> None:
        """``regulators`` is regulators by shapes by steps, and ``inputs`` terms by steps."""
        count, self._shapes, steps = regulators.shape
        self._kinetics, self._df = kinetics, tempered(kinetics.df, settings.COURSE_TEMPERING)
        self._tempering = self._df / kinetics.df
        terms = np.vstack([regulators.reshape(-1, steps), inputs])
        # Fits are bound by reading these, so they are single. The chains' sums of them are not.
        self._drives = np.empty((N_REGIMES, *terms.shape), np.float32)
        self._squares, self._gram = np.empty((N_REGIMES, len(terms))), np.empty((0, 0, 0))
        self._screened = count > settings.MOST_UNSCREENED
        step = max(_CACHED_VALUES // steps, _FEWEST_TERMS) if self._screened else len(terms)
        for rows in (slice(start, start + step) for start in range(0, len(terms), step)):
            drives = kinetics.drives(terms[rows] * np.sqrt(self._tempering))
            drives[:] = self._drives[:, rows] = drives.astype(np.float32)
            self._squares[:, rows] = np.vecdot(drives, drives)
        if not self._screened:
            self._gram = drives @ drives.mT
        self._inputs = np.arange(count * self._shapes, len(terms))

    def fit(
        self, levels: Levels, edge_odds: FloatArray, priors: Priors, seed: int, moves: int
    ) -> Sampled:
        """Run a chain for each of some targets. ``edge_odds`` is targets by regulators."""
        responses, totals = self._kinetics.responses(levels)
        responses *= np.sqrt(self._tempering)
        totals = np.multiply(totals.T, self._tempering, order="C")
        log_prior = np.log(priors.regimes) - self._tempering * self._kinetics.log_scale
        count, lengths = len(edge_odds), np.full(len(edge_odds), moves)
        chosen, factors = np.indices(edge_odds.shape)[1], np.ones(edge_odds.shape)
        if self._screened:
            regimes = np.argmax(log_prior - self._df / 2 * np.log(totals), axis=1)
            best, factors = self._screen(regimes, responses, totals, edge_odds, priors)
            chosen = np.sort(np.argpartition(-best, settings.SHORTLIST)[:, : settings.SHORTLIST])
            lengths[best.max(axis=1) < 1] = min(moves, settings.IDLE_MOVES)
        rows = (chosen[..., None] * self._shapes + np.arange(self._shapes)).reshape(count, -1)
        split, gain = rows.shape[1], settings.EFFECT_SIZE / (1 - RETENTION)
        rows = np.hstack([rows, np.tile(self._inputs, (count, 1))])
        odds = priors.term_odds(np.take_along_axis(edge_odds, chosen, axis=1))
        if self._screened:
            crosses = cross_products(self._drives, rows, responses)
        else:
            crosses = np.ascontiguousarray((responses @ self._drives.mT).swapaxes(0, 1))
        shared = self._drives, self._squares, self._gram
        inclusion, effect, regimes = sample_posteriors(
            Terms(*shared, log_prior, gain, split, self._shapes, self._df),
            Targets(crosses, totals, rows, odds, lengths),
            np.random.default_rng(seed).random((count, moves, 3)),
        )
        edges, effects = (
            each[:, :split].reshape(*chosen.shape, -1) for each in (inclusion, effect)
        )
        return Sampled(
            chosen, edges, effects, inclusion[:, split:], effect[:, split:], regimes, factors
        )

    def _screen(
        self,
        regimes: IntArray,
        responses: FloatArray,
        totals: FloatArray,
        edge_odds: FloatArray,
        priors: Priors,
    ) -> tuple[FloatArray, FloatArray]:
        """Targets by regulators: the best odds and the Bayes factors, in each one's best regime."""
        best_odds, factors = np.empty((2, *edge_odds.shape))
        for regime in np.unique(regimes).tolist():
            own, drives = np.flatnonzero(regimes == regime), self._drives[regime]
            cross = (drives @ responses[regime, own].astype(np.float32).T).T.astype(np.float64, "C")
            odds = priors.term_odds(edge_odds[own])
            found = screen(
                drives, self._squares[regime], cross, totals[own, regime], odds, self._df
            )
            shape = len(own), -1, self._shapes
            best, each = (
                part[:, : edge_odds.shape[1] * self._shapes].reshape(shape) for part in found
            )
            best_odds[own], factors[own] = best @ np.ones(self._shapes), each @ priors.shapes
        return best_odds, factors
