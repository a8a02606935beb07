"""What kind of numbers a matrix holds."""

from typing import Literal

import numpy as np

from genewire.arrays import FloatArray, IntArray
from genewire.data.sparse import AnyMatrix

Scale = Literal["counts", "linear", "ratio", "log", "log_ratio"]

# No logarithm of an expression level, in any usual base, comes near this.
LARGEST_LOG = 50.0
# Levels scaled to about 0..1 are linear, whereas logs of real intensities pass this.
_LARGEST_SCALED_LEVEL = 2.0
# Of log noise on log level. Unlogged arrays and reads lie above the former. Logs lie mostly below
# the latter, but reach 0.2 where biology outweighs counting.
_SLOPE_OF_LEVELS, _SLOPE_OF_LOGS = 0.45, -0.3
# Relative noise under this, among the highest values, is seen only in logs.
_NOISE_OF_LOGS = 0.035
# More genes than this, unlogged, would have noise in proportion to their levels.
_MOST_GENES_IN_DOUBT = 1_000
_MOST_SAMPLES, _FEWEST_VALUES, _ENOUGH_VALUES = 200, 20, 1_000
_BLOCK_VALUES = 1_000_000
_TINY = 1e-30


def recognise_scale(values: AnyMatrix) -> Scale:
    """Tell the scale from the values. Unlogged ratios look like levels, and must be declared.

    >>> recognise_scale(np.array([[0.0, 12.0], [340.0, 7.0]]))
    'counts'
    >>> recognise_scale(np.array([[-3.0, 12.0], [340.0, 7.0]]))
    'linear'
    """
    stored = values if isinstance(values, np.ndarray) else values.data
    # The zeros that a sparse matrix leaves out.
    measured = zero = whole = values.shape[0] * values.shape[1] - stored.size
    negative, largest = 0, 0.0
    # Blocks keep the temporaries small beside a large matrix.
    for block in np.array_split(stored, 1 + stored.size // _BLOCK_VALUES):
        known = block[~np.isnan(block)]
        measured += known.size
        negative += int(np.count_nonzero(known < 0))
        largest = max(largest, float(known.max(initial=0.0)))
        zero += int(np.count_nonzero(known == 0))
        whole += int(np.count_nonzero(known == np.rint(known)))

    negative_share = negative / max(measured, 1)
    if negative == 0 and largest <= _LARGEST_SCALED_LEVEL:
        return "linear"
    # Salmon and RSEM share a read among the genes that it fits, so some counts are fractions.
    estimated = largest > LARGEST_LOG and zero > 0 and 3 * (whole - zero) > measured - zero
    if negative == 0 and (whole == measured or estimated):
        return "counts"
    if largest > LARGEST_LOG:
        # Background subtraction makes some intensities negative; only centring makes half so.
        return "linear" if negative_share < 0.4 else "log_ratio"
    if negative == 0:
        slope, error = _noise_slope(values)
        if slope > max(_SLOPE_OF_LEVELS, 2.5 * error):
            return "linear"
    return "log" if negative_share < 0.3 else "log_ratio"


def could_be_levels(logs: AnyMatrix) -> bool:
    """Whether what passes for logs has noise that would suit small unlogged levels as well."""
    return logs.shape[0] <= _MOST_GENES_IN_DOUBT and _noise_slope(logs)[0] > _SLOPE_OF_LOGS


def _noise_slope(values: AnyMatrix) -> tuple[float, float]:
    """The power of the level by which noise grows, and its standard error; NaN for plain logs.

    Only high levels count, since near zero log(x + 1) is x, and only if others come near zero, as
    the logs of arrays never do.
    """
    columns = min(_MOST_SAMPLES, _BLOCK_VALUES // values.shape[0] + 2)
    some = values[:, :: -(-values.shape[1] // columns)]
    some = (some if isinstance(some, np.ndarray) else some.toarray()).astype(np.float64)
    shown = some[some > 0]
    if not shown.size or (some < 0).any() or np.quantile(shown, 0.01) > min(1, shown.max() / 10):
        return np.nan, np.nan
    gene, level, noise = _beside_most_like(some[np.mean(some > 0, axis=1) > 0.8])
    if len(level) < _FEWEST_VALUES:
        return np.nan, np.nan
    # Where a few genes tower over the rest, they alone are too few.
    top, enough = np.quantile(level, [0.999, max(0.9, 1 - _ENOUGH_VALUES / len(level))])
    high = level > min(max(top / 8, min(1, top / 3)), enough)
    if high.sum() < _FEWEST_VALUES or np.median((noise / level)[level >= top / 2]) < _NOISE_OF_LOGS:
        return np.nan, np.nan
    x, y = (np.log(each[high]) - np.log(each[high]).mean() for each in (level, noise))
    slope = x @ y / (x @ x + _TINY)
    error = np.linalg.norm(np.bincount(gene[high], x * (y - slope * x))) / (x @ x + _TINY)
    return float(slope), float(error)


def _beside_most_like(values: FloatArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each value's gene, and its mean with and distance from that of the most like sample."""
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    products = centred.T @ centred
    nearness = 2 * products - np.diag(products)
    np.fill_diagonal(nearness, -np.inf)
    like = values[:, nearness.argmax(axis=1)]
    differ = (values * like > 0) & (values != like)
    return np.nonzero(differ)[0], (values + like)[differ] / 2, np.abs(values - like)[differ]
