from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import null_space

from bench_support.cultures import staggered
from genewire import Design
from genewire.data.courses import find_courses
from genewire.data.timeline import Timeline
from genewire.methods.infer.kinetics import N_REGIMES, NOISE_SHARE, RETENTION, Kinetics
from genewire.methods.infer.levels import (
    Levels,
    fitted_roots,
    has_offsets,
    n_shared_curves,
    response_variances,
    series_offsets,
    shared_response,
    standardise,
)
from genewire.methods.infer.stimuli import unrecorded_inputs
from genewire.prepare.roles import Roles
from genewire.simulate import autocorrelated_noise, shared_responses, simulate_study

# Uneven steps, unequal lengths, replicates and two conditions.
SERIES = {
    ("a", "x"): [0, 1, 3, 3, 4, 8, 9],
    ("b", "x"): [0, 0, 0, 1, 3, 4],
    ("c", "x"): [1, 4, 8, 9],
    ("d", "y"): [0, 2, 5],
    ("e", "y"): [0, 2, 2, 5],
}
ROWS = [(*names, time) for names, times in SERIES.items() for time in times]


def timeline_of(design):
    return Timeline.of(find_courses(design))


@pytest.fixture(scope="module")
def timeline():
    series, condition, time = zip(*ROWS, strict=True)
    sheet = {"sample": range(len(ROWS)), "series": series, "condition": condition, "time": time}
    return timeline_of(Design.from_sheet(sheet))


def dense_log_likelihood(values, terms, curves, timeline, regime):
    """The state-space model, sample by sample, with free starting levels and free curves."""
    retention, noise = RETENTION[regime], NOISE_SHARE[regime]
    points, steps = len(timeline.time), len(timeline.start)
    shocks, drives = np.zeros((points, steps)), np.zeros((points, steps))
    starts = np.eye(points)[:, timeline.first]
    lengths = np.diff(timeline.time)[timeline.start]
    for step, start in enumerate(timeline.start):
        kept = retention ** (lengths[step] / np.median(lengths))
        for paths in (shocks, drives, starts):
            paths[start + 1] = kept * paths[start]
        shocks[start + 1, step] = np.sqrt((1 - noise) * (1 - kept**2))
        drives[start + 1, step] = (1 - kept) / (1 - retention)
    point_of = np.empty(len(values), dtype=int)
    point_of[timeline.samples] = np.repeat(np.arange(points), timeline.replicates)
    causes = np.hstack([shocks, drives @ terms.T])[point_of]
    contrasts = null_space(np.hstack([starts, curves.T])[point_of].T)
    covariance = contrasts.T @ (causes @ causes.T + noise * np.eye(len(values))) @ contrasts
    seen = contrasts.T @ values
    squares = seen @ np.linalg.solve(covariance, seen)
    # The volume that the free parameters span belongs to a flat prior on them.
    volumes = np.linalg.svd(np.hstack([starts, curves.T])[point_of], compute_uv=False)
    log_volume = np.log(volumes[volumes > 1e-9]).sum()
    log_likelihood = -(np.linalg.slogdet(covariance)[1] + len(seen) * np.log(squares)) / 2
    return log_likelihood - log_volume, len(seen)


def log_likelihoods(values, terms, kinetics):
    means = kinetics.timeline.means(values[None])
    about = values[kinetics.timeline.samples] - np.repeat(means, kinetics.timeline.replicates)
    responses, total = kinetics.responses(Levels(means, np.array([about @ about])))
    drives = kinetics.drives(terms)
    precision = np.eye(len(terms)) + drives @ drives.mT
    cross = drives @ responses.mT
    residual = total[:, 0] - (cross.mT @ np.linalg.solve(precision, cross))[:, 0, 0]
    fit = np.linalg.slogdet(precision)[1] + kinetics.df * np.log(residual)
    return -kinetics.log_scale - fit / 2


def dense_log_likelihoods(values, terms, curves, timeline):
    each = [dense_log_likelihood(values, terms, curves, timeline, r) for r in range(N_REGIMES)]
    return np.array(each).T


def random_case(timeline):
    random = np.random.default_rng(0)
    return random.normal(size=len(ROWS)), random.normal(size=(3, len(timeline.start)))


def test_the_marginal_likelihood_of_each_regime_matches_a_dense_model(timeline):
    (values, terms), curves = random_case(timeline), np.ones((1, len(timeline.time)))
    dense, _ = dense_log_likelihoods(values, terms, curves, timeline)

    ours = log_likelihoods(values, terms, Kinetics.setting_aside(curves, timeline))

    assert np.ptp(dense) > 1
    assert ours - ours[0] == pytest.approx(dense - dense[0], abs=1e-3)


@pytest.mark.parametrize("offsets", [False, True])
def test_bayes_factors_beyond_the_shared_response_match_a_dense_model(timeline, offsets):
    values, terms = random_case(timeline)
    curves = np.vstack([shared_response(timeline), *[series_offsets(timeline)] * offsets])
    kinetics = Kinetics.setting_aside(curves, timeline)
    (full, df), (fewer, _) = (
        dense_log_likelihoods(values, some, curves, timeline) for some in (terms, terms[:1])
    )

    ours = log_likelihoods(values, terms, kinetics) - log_likelihoods(values, terms[:1], kinetics)

    assert set(df) == {kinetics.df}
    assert ours == pytest.approx(full - fewer, abs=1e-3)


def test_the_size_of_the_shared_response_is_bounded_before_it_is_built(timeline):
    lone = timeline_of(autocorrelated_noise(genes=2, series=1, times=60).dataset.design)
    for each, count in ((timeline, 9), (lone, 15)):
        assert n_shared_curves(each) >= len(shared_response(each)) == count


def test_denoising_comes_closer_to_the_true_levels():
    clean, noisy = (
        autocorrelated_noise(genes=20, times=50, autocorrelation=0.85, noise=noise).dataset
        for noise in (0.0, 1.0)
    )
    timeline = timeline_of(clean.design)
    truth, measured = (standardise(each.values, timeline) for each in (clean, noisy))
    kinetics = Kinetics.setting_aside(np.ones((1, len(timeline.time))), timeline)

    def agreement(levels):
        return np.corrcoef(levels.ravel(), truth.means[:, timeline.start].ravel())[0, 1]

    assert (
        agreement(kinetics.denoise(measured)) > agreement(measured.means[:, timeline.start]) + 0.05
    )


def test_a_filter_that_knows_the_drive_comes_closer_still():
    timeline = timeline_of(autocorrelated_noise(series=2, times=100).dataset.design)
    random = np.random.default_rng(0)
    drives, truth = random.normal(0, 2, (1, 198)), np.zeros((1, 200))
    for step, point in enumerate(timeline.start):
        truth[0, point + 1] = 0.55 * truth[0, point] + 0.45 * drives[0, step]
    measured = Levels(truth + random.normal(0, 0.7, truth.shape), np.zeros(1))
    kinetics = Kinetics.setting_aside(np.ones((1, 200)), timeline)
    regime = ((RETENTION == 0.55) & (NOISE_SHARE == 0.85))[:, None].astype(float)

    told, untold = (
        np.std(levels - truth[:, timeline.start])
        for levels in (kinetics.filter(measured, regime, drives), kinetics.denoise(measured))
    )

    assert told < untold / 2


@pytest.mark.parametrize(("growing_noise", "offset"), [(True, 0.005), (False, 50)])
def test_the_roots_offset_suits_the_noise(growing_noise, offset):
    dataset = autocorrelated_noise(genes=30).dataset
    wander = dataset.values - dataset.values.mean(axis=1, keepdims=True)
    values = np.exp(wander) if growing_noise else wander - wander.min()

    roots = fitted_roots(values, timeline_of(dataset.design))

    assert roots == pytest.approx(np.sqrt(values / values.max() + offset))


def test_offsets_are_found_in_the_few_genes_that_have_them():
    dataset = autocorrelated_noise(series=6, times=12).dataset
    timeline = timeline_of(dataset.design)
    values = dataset.values.copy()
    values[:5] += np.repeat([12, 0, 12, 0, 0, 12], 12)

    found = has_offsets(standardise(values, timeline), timeline)

    assert np.flatnonzero(found).tolist() == [0, 1, 2, 3, 4]


def test_unrecorded_inputs_are_found_at_each_series_own_time_and_only_where_there_are_any():
    def inputs(dataset):
        timeline, genes = timeline_of(dataset.design), np.arange(len(dataset.genes))
        kinetics = Kinetics.setting_aside(shared_response(timeline), timeline)
        problem = SimpleNamespace(roles=Roles(genes, genes, None), seed=0)
        return timeline, unrecorded_inputs(problem, standardise(dataset.values, timeline), kinetics)

    timeline, found = inputs(staggered(simulate_study(genes=40, series=6).dataset))
    # The stimulus ends ten steps before its series does.
    ends = {(timeline.course[timeline.start][each > 0][0], (each > 0).sum()) for each in found}

    assert ends >= set(enumerate(timeline.last - timeline.first - 10))
    assert len(found) <= 8
    assert not len(inputs(autocorrelated_noise(genes=60, series=6).dataset)[1])


def test_a_response_is_what_the_series_share_beyond_their_noise():
    dataset = shared_responses(genes=2, series=6, noise=0.0).dataset
    timeline, random = timeline_of(dataset.design), np.random.default_rng(0)
    values = dataset.values * [[1], [0]] + random.normal(size=6).repeat(21)
    values += random.normal(0, 0.5, values.shape)

    found = response_variances(values, timeline) * np.abs(values).max() ** 2

    assert found[0] == pytest.approx(dataset.values[0].var(), rel=0.25)
    assert found[1] < 0.05
