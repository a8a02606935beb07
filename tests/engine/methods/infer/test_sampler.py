from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from genewire.methods.infer.sampler import (
    MOST_REGULATORS,
    Posterior,
    Targets,
    Terms,
    sample_posteriors,
)
from genewire.methods.infer.screening import screen

STEPS = 14


def regression(drives, responses, odds, *, regulators, shapes, known=True):
    gram = drives @ drives.mT if known else np.empty((0, 0, 0))
    log_prior, gain = np.linspace(0, -0.5, len(drives)), np.linspace(1, 2, len(drives))
    terms = Terms(
        drives,
        np.vecdot(drives, drives),
        gram,
        log_prior,
        gain,
        regulators * shapes,
        shapes,
        drives.shape[2],
    )
    return terms, np.ascontiguousarray(responses), np.array(odds)


def small_problem(seed):
    """Four regulators in two shapes, one barred and two alike; two inputs; two regimes."""
    random = np.random.default_rng(seed)
    terms = random.normal(size=(10, STEPS))
    terms[2] = terms[0] + 0.2 * random.normal(size=STEPS)
    response = terms[0] - 0.7 * terms[5] + 0.5 * terms[8] + random.normal(size=STEPS)
    drives = terms + 0.1 * random.normal(size=(2, 10, STEPS))
    responses = response + 0.1 * random.normal(size=(2, STEPS))
    return drives, responses, [0.3, 0.1, 0.3, 0.1, 0.5, 0.8, 0.0, 0.0, 0.4, 1.5]


def dense_log_likelihood(chosen, response):
    covariance = np.eye(len(response)) + chosen.T @ chosen
    squares = response @ np.linalg.solve(covariance, response)
    return -(np.linalg.slogdet(covariance)[1] + len(response) * np.log(squares)) / 2


def enumerate_posterior(problem, responses, choices):
    problem, _, odds = problem
    weights, included, effects, regimes = [], [], [], []
    for regime, *picks in product(range(len(responses)), *choices):
        members = [term for term in picks if term is not None]
        if sum(term < problem.regulator_terms for term in members) > MOST_REGULATORS:
            continue
        chosen, response = problem.drives[regime, members], responses[regime]
        prior = problem.log_prior[regime] + np.log(odds[members]).sum()
        weights.append(prior + dense_log_likelihood(chosen, response))
        effect = np.zeros(len(odds))
        effect[members] = np.linalg.solve(
            np.eye(len(members)) + chosen @ chosen.T, chosen @ response
        )
        effects.append(effect * problem.gain[regime])
        included.append(np.isin(np.arange(len(effect)), members))
        regimes.append(np.arange(len(responses)) == regime)
    weights = np.exp(weights - logsumexp(weights))
    return weights @ included, weights @ effects, weights @ regimes


def run(problem, moves=100_000):
    """The second of two like targets, so that nothing may be left over from the first."""
    terms, responses, odds = problem
    one = (
        np.matvec(terms.drives, responses),
        np.vecdot(responses, responses),
        np.arange(len(odds)),
        odds,
        moves,
    )
    targets = Targets(*(np.array([each, each]) for each in one))
    both = sample_posteriors(
        terms, targets, np.tile(np.random.default_rng(0).random((moves, 3)), (2, 1, 1))
    )
    assert both.inclusion[0] == pytest.approx(both.inclusion[1])
    return Posterior(*(each[1] for each in both))


@pytest.mark.parametrize("seed", range(3))
def test_the_chain_agrees_with_exact_enumeration(seed):
    drives, responses, odds = small_problem(seed)
    problem = regression(drives, responses, odds, regulators=4, shapes=2)
    choices = [(None, 0, 1), (None, 2, 3), (None, 4, 5), (None, 8), (None, 9)]
    inclusion, effect, regimes = enumerate_posterior(problem, responses, choices)

    posterior = run(problem)

    assert np.count_nonzero((inclusion > 0.1) & (inclusion < 0.9)) >= 2
    assert posterior.inclusion == pytest.approx(inclusion, abs=0.012)
    assert posterior.effect == pytest.approx(effect, abs=0.025)
    assert posterior.regimes == pytest.approx(regimes, abs=0.012)
    assert not posterior.inclusion[6:8].any()


def test_the_limit_on_regulators_truncates_the_posterior():
    random = np.random.default_rng(1)
    drives, responses = random.normal(size=(1, 8, STEPS)), random.normal(size=(1, STEPS))
    problem = regression(drives, responses, [30.0] * 8, regulators=8, shapes=1)
    inclusion, *_ = enumerate_posterior(problem, responses, [(None, term) for term in range(8)])

    assert inclusion.sum() > MOST_REGULATORS - 0.5
    assert run(problem).inclusion == pytest.approx(inclusion, abs=0.02)


def test_working_out_the_gram_matrix_on_demand_changes_nothing():
    ready, lazy = (
        run(regression(*small_problem(0), regulators=4, shapes=2, known=known), 2_000)
        for known in (True, False)
    )
    assert lazy.inclusion == pytest.approx(ready.inclusion, rel=1e-8)


def test_overwhelming_evidence_does_not_overflow():
    drives = np.random.default_rng(2).normal(size=(1, 5, 1000))
    posterior = run(regression(drives, drives[:, 3], [0.01] * 5, regulators=5, shapes=1), 500)

    assert posterior.inclusion == pytest.approx([0, 0, 0, 1, 0], abs=0.01)
    assert posterior.effect[3] == pytest.approx(1, abs=0.01)


def test_more_inputs_than_a_set_can_hold_fill_it_and_no_more():
    drives = np.random.default_rng(3).normal(size=(1, 40, 60))
    problem = regression(drives, drives.sum(axis=1), [1e6] * 40, regulators=0, shapes=1)

    assert 23 < run(problem, 3000).inclusion.sum() <= 24.001


def test_screening_finds_a_regulator_that_shows_only_beside_another():
    random = np.random.default_rng(4)
    drives = random.normal(size=(300, 40))
    response = 3 * drives[7] + 0.6 * drives[200] + 0.2 * random.normal(size=40)
    odds = np.full(300, 0.003)

    cross, total = (drives @ response)[None], np.array([response @ response])
    (odds,), (factors,) = screen(drives, np.vecdot(drives, drives), cross, total, odds[None], 40)

    assert 200 not in np.argsort(-np.abs(drives @ response))[:10]
    assert set(np.argsort(-odds)[:2]) == {7, 200}
    with_it, without = (
        dense_log_likelihood(drives[rows], response) for rows in ([7, 200, 11], [7, 200])
    )
    assert np.log(factors[11]) == pytest.approx(with_it - without)


def test_screening_in_single_precision_survives_copies_and_an_exact_fit():
    drives = 1e3 * np.random.default_rng(5).normal(size=(100, 40)).astype(np.float32)
    drives[8] = drives[7]
    squares = np.vecdot(drives, drives).astype(float)
    cross, total = (drives @ drives[7]).astype(float)[None], squares[7:8] * (1 - 1e-7)

    (odds,), (factors,) = screen(drives, squares, cross, total, np.full((1, 100), 0.01), 40)

    assert np.isfinite([odds, factors]).all()
    assert set(np.argsort(-odds)[:2]) == {7, 8}
