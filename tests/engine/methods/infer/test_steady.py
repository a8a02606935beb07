from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import genewire
from bench_support.infer import planted
from bench_support.scoring import Case, public
from genewire.errors import LimitError, SpecError
from genewire.simulate import simulate_cohort, simulate_steady_states, unregulated_samples
from genewire.simulate.steady import Nuisance
from genewire.stats.rows import z_scores


def test_a_planted_network_is_found_with_its_signs():
    dataset, truth = planted(120, 60, 150)
    figures = Case.of(dataset, truth.edges, listed=True).score()

    assert figures["aupr"] > 0.98
    assert figures["true"] > 0.8 * figures["edges"]
    assert figures["true"] > 0.9 * figures["calls"]
    assert figures["right"] == figures["true"]


@pytest.mark.parametrize("samples", [100, 1000])
def test_probabilities_hold_on_saturating_kinetics(samples):
    studies = [simulate_steady_states(genes=60, samples=samples, seed=seed) for seed in range(3)]
    total = pd.DataFrame(
        [Case.of(each.dataset, each.truth.edges).score() for each in studies]
    ).sum()

    assert total["true"] > 0.15 * total["edges"]
    assert total["true"] > total["expected"] - 0.1 * total["calls"]


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(
    "study",
    [simulate_steady_states(seed=100, hidden_activity=0.8), simulate_cohort(switched=1.0)],
    ids=["kinetics", "logic gates"],
)
def test_next_to_nothing_is_called_where_mrna_hides_every_activity(study, listed):
    figures = Case.of(study.dataset, study.truth.edges, listed=listed).score()
    assert figures["calls"] - figures["true"] <= 2


def test_z_scores_do_not_make_siblings_pass_for_regulators():
    results = []
    for seed in range(100, 106):
        dataset = simulate_steady_states(seed=seed, hidden_activity=0.8).dataset
        scaled = replace(dataset, matrix=z_scores(dataset.values).round(2), scale="log_ratio")
        results.append(genewire.run("infer", scaled).document)
    assert sum(each.n_edges for each in results) <= 6
    assert all("same variance" in " ".join(each.warnings) for each in results)
    assert "same variance" not in " ".join(genewire.run("infer", dataset).document.warnings)


def test_regulators_that_show_their_activity_are_called_beside_those_that_hide_it():
    studies = [simulate_cohort(switched=0.5, seed=seed) for seed in range(3)]
    total = pd.DataFrame([Case.of(s.dataset, s.truth.edges).score() for s in studies]).sum()

    assert total["true"] > 0.1 * total["edges"]
    assert total["true"] > total["expected"] - 0.1 * total["calls"]
    assert total["right"] == total["true"]


@pytest.mark.parametrize("nuisance", get_args(Nuisance))
def test_next_to_nothing_is_called_without_regulation(nuisance):
    study = unregulated_samples(samples=60, nuisance=nuisance)
    assert genewire.run("infer", study.dataset).document.n_edges <= 2


def test_neither_the_order_of_the_input_nor_threads_change_the_result():
    study = simulate_steady_states(genes=40, samples=30)
    dataset, random = study.dataset, np.random.default_rng(0)
    rows, columns = random.permutation(40), random.permutation(30)
    shuffled = replace(
        dataset,
        matrix=dataset.values[np.ix_(rows, columns)],
        genes=tuple(dataset.genes[row] for row in rows),
        design=dataset.design.take(columns),
    )
    backwards = genewire.Network.from_edges(study.truth.edges[::-1])

    one = genewire.run("infer", dataset, prior=study.truth, threads=1)
    other = genewire.run("infer", shuffled, prior=backwards, threads=3)

    pd.testing.assert_frame_equal(one.pairs, other.pairs, check_exact=True)


def test_a_model_that_is_too_large_is_refused_before_it_runs():
    dataset = unregulated_samples(genes=8000, samples=10).dataset
    with pytest.raises(LimitError, match="8,000 regulators in 10 steady states"):
        genewire.check("infer", dataset, regulators=list(dataset.genes))


def test_only_candidates_are_ranked():
    study = simulate_steady_states(genes=20)
    pairs = genewire.run("infer", study.dataset, candidates=study.truth).pairs
    assert len(pairs.merge(study.truth.edges, on=["source", "target"])) == len(pairs) > 0


def test_simulated_targets_follow_their_only_regulator():
    study = simulate_steady_states(genes=30, samples=300, perturbation=0.3, noise=0.0)
    levels = pd.DataFrame(study.dataset.values.T, columns=study.dataset.genes)
    lone = study.truth.edges.drop_duplicates("target", keep=False)

    agreement = [e.sign * levels[e.source].corr(levels[e.target]) for e in lone.itertuples()]

    assert np.median(agreement) > 0.4


@pytest.mark.parametrize("simulate", [simulate_steady_states, unregulated_samples])
def test_a_study_of_one_sample_is_refused(simulate):
    with pytest.raises(SpecError, match="cannot have 1 samples"):
        simulate(samples=1)


def test_accuracy_and_calibration_on_dream4_multifactorial(shared_data):
    folders = [f"dream4/size100_multifactorial_{number}" for number in (1, 2, 3)]
    table = pd.DataFrame([public(folder, shared_data).score() for folder in folders])
    total = table.sum()

    assert table["aupr"].mean() > 0.3
    assert total["true"] > total["expected"] - 0.1 * total["calls"] > 10
