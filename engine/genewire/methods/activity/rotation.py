"""What a regulon's score would be if the tested contrast were any other mix of the samples.

Targets of one regulator vary together between like samples, so a test over genes alone finds
regulators in most random splits. Two things allow for that.

As in camera (Wu and Smyth 2012), the residuals show by how much a regulon's variance is inflated.
The estimate is drawn towards 1, and applies only to the share of the contrast that is noise::

    inflation = 1 + noise share * ((d0 + d * observed inflation) / (d0 + d) - 1)

As in roast (Wu et al. 2010), the contrast is then replaced by random directions in the space of
itself and the residuals. If nothing differs, and noise is Gaussian, the best score of each
direction has the distribution of the observed best, whatever the correlations between genes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, ndtri

from genewire.arrays import FloatArray, SingleArray
from genewire.methods.activity.ridge import RegulonModel, clipped
from genewire.stats.variance import moderate

_INFLATION_PRIOR_DF = 4
_MOST_GENE_PRIOR_DF = 50
_VALUES_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False)
class Rotated:
    """Some frames, each of as many directions as are tested."""

    changes: SingleArray
    """Genes by frames by directions, standardised."""
    inflation: SingleArray
    """Regulators by frames by directions."""


class RotationSpace:
    def __init__(
        self, effects: FloatArray, n_tested: int, levels: FloatArray | None, model: RegulonModel
    ) -> None:
        """``effects`` are genes by orthonormal axes, of which the first are tested."""
        self._model, self._n_tested, self._size = model, n_tested, effects.shape[1]
        # Whatever is fitted here treats all axes alike, or the observed one would stand out.
        squares = np.vecdot(effects, effects)
        moderated = moderate(
            squares / self._size, self._size, covariate=levels, max_prior_df=_MOST_GENE_PRIOR_DF
        )
        self._prior_df = moderated.prior_df
        self._effects = (effects / np.sqrt(moderated.prior_variances)[:, None]).astype(np.float32)
        self._squares = (squares / moderated.prior_variances).astype(np.float32)[:, None]
        scaled = model.adjust(effects / np.sqrt(moderated.variances)[:, None])
        scaled /= np.sqrt(np.mean(scaled**2)) or 1
        self._spreads = scaled.T @ scaled / np.float32(len(scaled))
        self._scores = model.signed.scores(scaled)

    def observed(self) -> Rotated:
        return self._rotate(np.eye(self._size, self._n_tested, dtype=np.float32)[:, None])

    def null_maxima(self, count: int, rng: np.random.Generator) -> FloatArray:
        frames = np.linalg.qr(rng.normal(size=(count, self._size, self._n_tested)))[0]
        frames = frames.transpose(1, 0, 2).astype(np.float32)
        step = max(1, _VALUES_AT_ONCE // (len(self._effects) * self._n_tested))
        parts = (self._rotate(frames[:, start : start + step]) for start in range(0, count, step))
        return np.concatenate([self.z_scores(self.squares(part).max(axis=0)) for part in parts])

    def squares(self, rotated: Rotated) -> SingleArray:
        """Regulators by frames: the sum of the squared scores, about a chi-square."""
        changes = self._model.standardise(rotated.changes.reshape(len(rotated.changes), -1))
        scores = self._model.signed.scores(changes).reshape(rotated.inflation.shape)
        damping = self._model.signed.damping()[:, None]
        return np.asarray((scores**2 / rotated.inflation).sum(axis=2) * damping**2)

    def z_scores(self, squares: SingleArray, inflation: SingleArray | None = None) -> FloatArray:
        """The size of a normal deviate with the same p-value.

        As far as a variance comes from an estimated ``inflation``, the tail is an F's, with
        Satterthwaite's degrees of freedom.
        """
        estimated = 0.0 if inflation is None else np.mean(1 - 1 / inflation, axis=1, dtype=float)
        df = (self._size - self._n_tested) / np.maximum(np.square(estimated), 1e-6)
        tail = fdtrc(self._n_tested, df, squares.astype(np.float64) / self._n_tested)
        return np.asarray(-ndtri(np.maximum(tail, 1e-300) / 2))

    def _rotate(self, frames: SingleArray) -> Rotated:
        """``frames`` are axes by frames by directions."""
        if self._n_tested > 1:
            # The times of a course share their signatures. Its principal directions do not, so
            # that their scores are independent where a regulon is like any other set of genes.
            each = frames.transpose(1, 0, 2)
            frames = (each @ np.linalg.eigh(each.mT @ self._spreads @ each)[1]).transpose(1, 0, 2)
        flat, shape = frames.reshape(self._size, -1), (-1, *frames.shape[1:])
        df = self._size - self._n_tested
        spread = ((self._spreads @ flat) * flat).sum(axis=0).reshape(shape[1:])
        noise = np.maximum((self._size - spread.sum(axis=1)) / df, 1e-6)

        # A moderated t, whose denominator also holds the spread of the true changes. Where those
        # dwarf the noise, it is their size that tells of a regulator, and not their precision.
        changes = (self._effects @ flat).reshape(shape)
        residual = np.maximum(self._squares - np.einsum("gfd,gfd->gf", changes, changes), 0)
        variances = (self._prior_df * noise + residual) / np.float32(self._prior_df + df)
        changes /= np.sqrt(variances[..., None] + np.maximum(spread - noise[:, None], 0))

        tested = np.square(self._scores @ flat).reshape(shape).sum(axis=2)
        left = (np.vecdot(self._scores, self._scores)[:, None] - tested) / noise
        excess = np.maximum((left - df) / (_INFLATION_PRIOR_DF + df), 0)
        share = noise[:, None] / np.maximum(spread, noise[:, None])
        changes = clipped(changes.reshape(len(changes), -1)).reshape(shape)
        return Rotated(changes, 1 + share * excess[..., None])
