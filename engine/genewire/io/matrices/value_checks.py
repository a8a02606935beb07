"""The scale of a matrix's values, and the refusal of values that cannot be measurements."""

import numpy as np

from genewire.arrays import BoolArray, FloatArray
from genewire.data.scale import LARGEST_LOG, Scale, could_be_levels, recognise_scale
from genewire.errors import FileError, Place, UnsuitableDataError
from genewire.io.matrices.matrix import Matrix, no_values
from genewire.io.tables.numbers import LARGEST_VALUE

_POSSIBLE: dict[Scale, tuple[float, float]] = {
    "counts": (0, np.inf),
    "linear": (-np.inf, np.inf),
    "ratio": (0, np.inf),
    "log": (-1024, 1024),
    "log_ratio": (-1024, 1024),
}
_USUAL_LOG = LARGEST_LOG / 2
_MISSING_CODES = [sign * code for sign in (1, -1) for code in (99, 999, 9_999, 99_999)]
_FEWEST_TO_JUDGE, _FEWEST_TO_CONTRADICT = 500, 20


def checked_scale(matrix: Matrix, declared: Scale | None) -> Scale:
    """The declared scale or else the recognised one, if all the values can be on it."""
    low = 0.0 if matrix.is_sparse else float(np.fmin.reduce(matrix.stored, axis=None))
    high = float(np.fmax.reduce(matrix.stored, axis=None))
    if np.isnan(low):
        raise no_values()
    if max(-low, high) > LARGEST_VALUE:
        value, place = matrix.first(_beyond(matrix.stored, LARGEST_VALUE))
        raise FileError(
            f"{value}, which no measurement gives.",
            remedy="Correct it, or mark it as missing. If it is the log of zero, send the "
            "values unlogged.",
            **place,
        )
    if declared is None and matrix.scale:
        return matrix.scale
    if declared is None:
        scale = recognise_scale(matrix.values)
        if scale != "counts" and max(-low, high) > _USUAL_LOG:
            _refuse_stray_values(matrix)
        if scale == "log" and could_be_levels(matrix.values):
            matrix.warnings.append(
                f"The values, from {low:.3g} to {high:.3g}, were taken as logs, but their noise "
                "would also suit unlogged levels. If that is what they are, upload them with "
                "'scale' set to 'linear'."
            )
        return scale
    least, most = _POSSIBLE[declared]
    if low < least or high > most:
        value, place = matrix.first((matrix.stored < least) | (matrix.stored > most))
        raise UnsuitableDataError(
            f"{value}, which is impossible on the declared scale, '{declared}'.",
            remedy="Correct 'scale', or leave it out to have it recognised.",
            **(place | Place(field="scale")),
        )
    if declared != matrix.scale and (doubt := _contradiction(matrix, declared)):
        raise UnsuitableDataError(
            f"The values, from {low:g} to {high:g}, contradict the declared scale, "
            f"'{declared}': {doubt}.",
            remedy="Correct 'scale', or leave it out to have it recognised.",
            field="scale",
        )
    return declared


def _contradiction(matrix: Matrix, declared: Scale) -> str | None:
    """What the bulk of the values says against a scale on which each alone is possible."""
    if matrix.scale:
        is_wider = (matrix.scale, declared) == ("counts", "linear")
        return None if is_wider else f"the format holds {matrix.scale}"
    values = matrix.stored[:: 1 + matrix.stored.size // 1_000_000]
    values = values[np.abs(values) > 0]
    if len(values) < _FEWEST_TO_CONTRADICT:
        return None
    if declared == "counts" and values.max() <= LARGEST_LOG and (values % 1 > 0).mean() > 0.3:
        return "they are small fractions, as logs are"
    if declared.startswith("log") and (np.abs(values) > LARGEST_LOG).mean() > 0.02:
        return f"many are beyond {LARGEST_LOG:g}, as no log is"
    if declared == "log_ratio" and np.quantile(values, 0.02) > 0 and np.median(values) > 4:
        return "they lie far above 0, as levels do"
    if declared == "ratio" and np.quantile(values, 0.1) > 2:
        return "they lie far above 1, as levels do"
    return None


def _refuse_stray_values(matrix: Matrix) -> None:
    """Refuse what look like logs but for a code for "missing", or a few values far above them."""
    values = matrix.stored
    is_stray = _beyond(values, _USUAL_LOG)
    if values.size < _FEWEST_TO_JUDGE or (is_stray != _beyond(values, LARGEST_LOG)).any():
        return
    strays = values[is_stray]
    if np.isin(strays, _MISSING_CODES).all() or len(strays) * _FEWEST_TO_JUDGE <= values.size:
        value, place = matrix.first(is_stray)
        raise UnsuitableDataError(
            f"{value}, far from the other values, which look like logs.",
            remedy="If it stands for a missing value, write NA in its place. If it is a slip, "
            "correct it. If it was measured, declare the 'scale'.",
            **place,
        )


def _beyond(values: FloatArray, size: float) -> BoolArray:
    # Taking absolute values would copy the matrix.
    return (values > size) | (values < -size)
