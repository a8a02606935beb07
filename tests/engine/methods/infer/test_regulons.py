from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import genewire
from bench_support.infer import planted
from bench_support.scoring import Case, half_known
from genewire import Network
from genewire.errors import MismatchError, UnsuitableDataError
from genewire.methods.infer.coexpression import Coexpression
from genewire.methods.infer.prior_network import PriorNetwork
from genewire.methods.infer.regulons import Ridge, agreement
from genewire.simulate import simulate_steady_states, simulate_study, unregulated_samples
from genewire.stages import Runner

REGULATORS, SIZE, SAMPLES = 5, 12, 60
GENES = REGULATORS * (1 + SIZE)
OWNER = np.repeat(np.arange(REGULATORS), SIZE)
TARGETS = np.arange(REGULATORS, GENES)
SIGNS = np.tile([1, 1, -1], len(TARGETS) // 3)
ACTIVITY = np.random.default_rng(0).normal(size=(REGULATORS, SAMPLES))


def hidden_regulons():
    """Targets follow activities of which their regulators' own levels say little."""
    levels = np.random.default_rng(1).normal(size=(GENES, SAMPLES))
    levels[TARGETS] = 0.6 * levels[TARGETS] + SIGNS[:, None] * ACTIVITY[OWNER]
    levels[:REGULATORS] += 0.4 * ACTIVITY
    return levels - levels.mean(axis=1, keepdims=True)


def ridge_of(targets, owners):
    listed = np.zeros((GENES, REGULATORS), dtype=np.int8)
    listed[targets, owners] = 1
    like = Coexpression.of(hidden_regulons(), Runner(threads=1))
    return Ridge.fit(like, PriorNetwork(csr_array(listed > 0), csr_array(0 * listed)))


def network(*edges):
    return Network.from_edges(pd.DataFrame(edges, columns=["source", "target"]))


def test_agreement_is_the_z_score_among_all_shuffles_of_the_names():
    random = np.random.default_rng(0)
    listed = random.random((40, 5)) < 0.3
    evidence = random.exponential(size=(40, 5)) + listed
    evidence -= evidence.mean(axis=0)
    sums = [
        sum(
            evidence[listed[:, k], name].sum() / listed[:, k].sum() ** 0.5
            for k, name in enumerate(order)
        )
        for order in permutations(range(5))
    ]
    assert agreement(evidence, listed) == pytest.approx((sums[0] - np.mean(sums)) / np.std(sums))


def test_like_genes_vote_for_the_regulator_of_an_unlisted_gene():
    ridge = ridge_of(TARGETS[::2], OWNER[::2])
    assert (ridge.votes(TARGETS[1::2]).argmax(axis=1) == OWNER[1::2]).all()


def test_a_listed_gene_does_not_vote_for_itself():
    mistaken = np.r_[1, OWNER[1:]]
    votes = ridge_of(TARGETS, mistaken).votes(TARGETS[:1])[0]
    assert votes[0] > 0.4
    assert votes[1] < 0.1


def test_random_regulons_give_next_to_no_votes():
    ridge = ridge_of(TARGETS, np.random.default_rng(0).permutation(OWNER))
    assert ridge.votes(np.arange(GENES)).max() < 0.1


def test_a_prior_finds_the_unlisted_targets_of_hidden_activities_but_not_its_own_mistakes():
    dataset = unregulated_samples(genes=GENES, samples=SAMPLES).dataset
    dataset, names = replace(dataset, matrix=hidden_regulons() + 9), np.array(dataset.genes)
    truth = pd.DataFrame({"source": names[OWNER], "target": names[TARGETS], "sign": SIGNS})
    mistakes = truth[::12].assign(source=np.roll(names[:REGULATORS], 1))
    prior = Network.from_edges(pd.concat([truth[::2], mistakes]))
    fields = {"regulators": names[:REGULATORS].tolist()}

    without = genewire.run("infer", dataset, **fields).network.edges
    found = genewire.run("infer", dataset, prior=prior, **fields).network.edges

    assert without.empty
    assert found.merge(mistakes, on=["source", "target"]).empty
    right = found.merge(truth, on=["source", "target", "sign"])
    assert len(right) == len(found) >= len(truth) / 2


def test_a_prior_calls_nothing_on_data_without_regulation():
    prior = simulate_steady_states(genes=50).truth
    dataset = unregulated_samples(genes=50).dataset
    assert genewire.run("infer", dataset, prior=prior).document.n_edges == 0


@pytest.mark.parametrize(
    "study",
    [simulate_steady_states(genes=40, samples=40), simulate_study(genes=30, series=4, times=12)],
    ids=["steady states", "time courses"],
)
def test_a_true_prior_helps_and_a_random_one_changes_nothing(study):
    case = Case.of(study.dataset, study.truth.edges)
    plain, helped, misled = (
        each.score()["aupr"] for each in (case, case.half_of_the_edges(0), case.random_prior(0))
    )

    assert helped > plain + 0.1
    assert misled == plain


@pytest.mark.parametrize(
    ("prior", "error", "message"),
    [
        (network(), UnsuitableDataError, "has no edges"),
        (network(("TP53", "MDM2")), MismatchError, "Only 0 of the 2 names in 'prior'"),
        (network(("G5", "G1"), ("G1", "G1")), UnsuitableDataError, "None of the prior's 2 edges"),
    ],
)
def test_a_prior_that_cannot_be_used_is_refused(prior, error, message):
    dataset = unregulated_samples(genes=8).dataset
    with pytest.raises(error, match=message):
        genewire.check("infer", dataset, prior=prior, regulators=["G1", "G2"])


def test_a_prior_is_matched_in_any_letter_case_and_its_use_is_noted():
    prior = network(("g1", "G5"), ("G1", "g5"), ("G1", "absent"), ("G7", "G5"))
    dataset = unregulated_samples(genes=8).dataset
    notes = genewire.check("infer", dataset, prior=prior, regulators=["G1", "G2"]).preparation
    assert any("Of the prior's 4 edges, 1 " in note for note in notes)


def test_a_regulator_is_not_explained_by_an_activity_that_its_own_targets_make():
    dataset, truth = planted(120, 60, 150)
    case = Case.of(dataset, truth.edges, listed=True).half_of_the_edges(0)

    edges = genewire.run("infer", dataset, **case.fields).network.edges

    assert len(edges) > 90
    assert edges["target"].isin(case.sources).sum() <= 2


def test_true_regulons_under_the_wrong_names_get_no_weight():
    study = simulate_steady_states(genes=80)
    case = Case.of(study.dataset, study.truth.edges, listed=True)
    shuffled = case.with_prior(study.truth.edges).shuffled_prior(0)

    plain, misled = (genewire.run("infer", study.dataset, **c.fields) for c in (case, shuffled))

    assert misled.pairs["score"].tolist() == plain.pairs["score"].tolist()
    assert any("The prior was given no weight" in each for each in misled.document.warnings)


@pytest.mark.parametrize("edges", [1, 3, 1000])
def test_tiny_and_complete_priors_give_probabilities(edges):
    study = simulate_steady_states(genes=12, samples=40)
    every = pd.DataFrame(permutations(study.dataset.genes, 2), columns=["source", "target"])
    prior = Network.from_edges(study.truth.edges[:edges] if edges < 1000 else every)

    pairs = genewire.run("infer", study.dataset, prior=prior).pairs

    assert pairs[["score", "probability"]].stack().between(0, 1).all()
    assert np.isfinite(pairs["weight"]).all()


def test_half_of_the_known_network_of_e_coli_predicts_the_rest(shared_data):
    assert half_known("ecoli_m3d", shared_data).score()["aupr"] > 0.8


@pytest.mark.parametrize("maker", ["infer", "correlation"])
def test_a_prior_made_from_the_same_samples_does_not_confirm_itself(maker):
    dataset = simulate_steady_states(genes=60).dataset
    plain = genewire.run("infer", dataset)
    best = plain.pairs[["source", "target"]].astype(str).head(150).to_numpy().tolist()
    if maker == "correlation":
        best = dataset.to_frame().T.corr().abs().stack().nlargest(210).index[60:]
    again = genewire.run("infer", dataset, prior=network(*best))
    assert again.pairs["probability"].equals(plain.pairs["probability"])
    assert any("inferred from them" in each for each in again.document.warnings)


def test_a_prior_that_is_also_the_candidates_is_not_taken_for_circular():
    study = simulate_steady_states(genes=60)
    result = genewire.run("infer", study.dataset, prior=study.truth, candidates=study.truth)
    assert not any("inferred from them" in each for each in result.document.warnings)
