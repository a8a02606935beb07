import numpy as np
import pytest
from scipy.sparse import csc_array

from bench_support.data import load_study
from genewire.data.scale import recognise_scale

LOGS = np.random.default_rng(0).normal(7, 2, (500, 6))
_random = np.random.default_rng(1)
LEVELS = np.exp2(_random.normal(0, 2.5, (500, 1)) + _random.normal(0, 0.4, (500, 6)))
_WIDE = _random.lognormal(1.5, 2, (500, 1)) * _random.lognormal(0, 1, (500, 6))
SCALES = {
    "relative levels up to 3": (3 * LEVELS / LEVELS.max(), "linear"),
    "relative levels up to 40": (40 * LEVELS / LEVELS.max(), "linear"),
    "folds of each gene's mean": (LEVELS**2 / np.mean(LEVELS**2, axis=1, keepdims=True), "linear"),
    "logs of levels that vary widely": (np.log2(1 + _WIDE), "log"),
    "array logs with a low floor": (np.log2(2.5 + 20 * LEVELS), "log"),
    "logs of such levels plus one": (np.log1p(LEVELS), "log"),
    "array logs with a floor": (np.log2(16 + 8 * LEVELS), "log"),
    "counts": (np.exp2(LOGS).round(), "counts"),
    "estimated counts": (np.where(LOGS % 1 < 0.3, np.exp2(LOGS), np.exp2(LOGS) // 8), "counts"),
    "TPM to one decimal": (np.exp2(LOGS - 5).round(1), "linear"),
    "intensities": (np.exp2(LOGS), "linear"),
    "whole intensities less their background": (np.exp2(LOGS).round() - 30, "linear"),
    "levels scaled to one": (np.exp2(LOGS - LOGS.max()), "linear"),
    "logs": (LOGS, "log"),
    "logs per million": (LOGS - 4, "log"),
    "centred logs": (LOGS - 7, "log_ratio"),
}


@pytest.mark.parametrize(("values", "scale"), SCALES.values(), ids=SCALES)
def test_the_scale_is_recognised_whatever_is_missing(values, scale):
    assert recognise_scale(values) == scale
    assert recognise_scale(np.where(np.eye(500, 6), np.nan, values)) == scale


@pytest.mark.parametrize(("values", "scale"), SCALES.values(), ids=SCALES)
def test_a_sparse_matrix_has_the_scale_of_the_dense_one(values, scale):
    assert recognise_scale(csc_array(values)) == scale


@pytest.mark.parametrize("study", ["mouse_liver_diurnal_counts", "mouse_lps_cd40l_counts"])
def test_real_levels_are_told_from_their_logs_in_any_unit(shared_data, study):
    counts = load_study(shared_data / study).values
    for largest in (2.5, 10.5, 49.5, 1000.5):
        assert recognise_scale(counts / counts.max() * largest) == "linear"
    for total in (1e4, 1e6):
        assert recognise_scale(np.log1p(counts / counts.sum(axis=0) * total)) == "log"
