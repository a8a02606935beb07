from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

import genewire
from bench_support.infer import idle_knockouts
from bench_support.scoring import score
from genewire import Dataset, Design, Network
from genewire.errors import InputError, SpecError
from genewire.methods.infer.experiments import find_comparisons
from genewire.methods.infer.outliers import NOISE_DF, find_outliers
from genewire.methods.infer.responses import measure_responses
from genewire.methods.infer.screens import EFFECT_PRIOR, EFFECTS, Pushes, Target, attribute
from genewire.simulate import simulate_perturbations

GENES = tuple(f"G{number:02}" for number in range(30))
# A cascade from G00 by way of G01 and G02, with branches that nothing else explains.
EDGES = {(0, 1): 1, (0, 4): 1, (1, 2): -1, (1, 5): 1, (2, 3): 1, (2, 6): -1, (7, 8): -1}
TRUTH = {(GENES[source], GENES[target], sign) for (source, target), sign in EDGES.items()}


def cascade(perturbed, *, change=-4.0, seed=0, **columns):
    """One sample for each tuple of genes, in which those change and the cascade follows."""
    random = np.random.default_rng(seed)
    levels = np.zeros((len(GENES), len(perturbed)))
    for sample, genes in enumerate(perturbed):
        levels[list(genes), sample] = change
        for (source, target), sign in EDGES.items():
            if target not in genes:
                levels[target, sample] = 1.5 * sign * np.tanh(levels[source, sample])
    sheet = {
        "sample": [f"K{number:03}" for number in range(len(perturbed))],
        "perturbed": [";".join(GENES[gene] for gene in genes) for genes in perturbed],
    }
    values = 8 + levels + random.normal(0, 0.12, levels.shape)
    return Dataset(values, GENES, Design.from_sheet(sheet | columns), "log")


def edges(dataset, **fields):
    document = genewire.run("infer", dataset, **fields).document
    return {(edge.source, edge.target, edge.sign) for edge in document.edges}


EVERY = [(gene,) for gene in range(30)]
REGULATORS = [(0,), (1,), (2,), (7,)]


@pytest.mark.parametrize("change", [-4.0, -1.0, 3.0], ids=["out", "down", "up"])
def test_direct_effects_are_told_from_indirect_ones_without_any_control(change):
    assert edges(cascade(EVERY, change=change)) == TRUTH


def test_a_few_genes_with_replicates_and_controls():
    dataset = cascade(REGULATORS * 2 + [()] * 3)
    assert edges(dataset, regulators=["G00", "G01", "G02", "G07"]) == TRUTH


def test_two_genes_in_one_sample_are_told_apart_by_their_other_samples():
    perturbed = [
        (gene, 10 + 2 * place + other)
        for place, (gene,) in enumerate(REGULATORS)
        for other in (0, 1)
    ]
    found = edges(cascade(perturbed + EVERY[10:]))

    assert found >= TRUTH
    assert not {source for source, _, _ in found} & set(GENES[10:18])
    assert len(found) <= len(TRUTH) + 2


def test_a_knockout_that_leaves_its_own_mrna_still_counts():
    dataset = cascade(EVERY)
    values = dataset.values.copy()
    np.fill_diagonal(values, np.random.default_rng(1).normal(8, 0.12, 30))
    assert edges(dataset.with_values(values)) == TRUTH


def test_one_knockout_ranks_all_that_respond_and_is_sure_of_none():
    pairs = genewire.run("infer", cascade([(0,)] * 3 + [()] * 3)).pairs

    assert set(pairs["target"][:6]) == set(GENES[1:7])
    assert pairs["probability"].max() < 0.9
    assert pairs["response"][:6].abs().min() > 8


def test_each_condition_is_compared_with_its_own_controls():
    dataset = cascade((REGULATORS + [()] * 2) * 2, condition=["glucose"] * 6 + ["starved"] * 6)
    values = dataset.values.copy()
    values[:, 6:] += np.random.default_rng(1).normal(0, 2, (30, 1))

    found = edges(dataset.with_values(values), regulators=["G00", "G01", "G02", "G07"])

    assert found >= TRUTH
    assert len(found - TRUTH) <= 2


def test_one_knockout_in_many_conditions_keeps_its_responses():
    conditions = [f"line{number}" for number in range(12) for _ in range(4)]
    dataset = cascade([(7,), (7,), (), ()] * 12, condition=conditions)
    best = genewire.run("infer", dataset, regulators=["G07"]).pairs.iloc[0]
    assert (best["target"], best["called"]) == ("G08", True)
    assert best["response"] > 8


def test_samples_with_another_baseline_are_no_controls():
    dataset = cascade(EVERY + [()] * 4)
    values = dataset.values.copy()
    values[:, 30:] += np.random.default_rng(1).normal(0, 2, (30, 1))

    document = genewire.run("infer", dataset.with_values(values)).document

    assert {(edge.source, edge.target, edge.sign) for edge in document.edges} == TRUTH
    assert "4 unperturbed samples are too unlike" in document.warnings[0]
    assert document.evidence_used[0].n_samples == 30


def test_the_targets_of_a_gene_that_is_no_regulator_are_not_put_down_to_each_other():
    result = genewire.run("infer", cascade(EVERY), regulators=list(GENES[1:]))

    assert set(result.network.edges["target"]) == {"G02", "G03", "G05", "G06", "G08"}
    assert "not among the regulators" in result.document.warnings[0]


def test_a_prior_is_believed_as_far_as_the_knockouts_bear_it_out():
    study = simulate_perturbations(seed=1)
    wrong = study.truth.edges.assign(source=np.roll(study.truth.edges["target"], 7))
    plain, helped, misled = (
        score(genewire.run("infer", study.dataset, **fields), study.dataset, study.truth).aupr
        for fields in ({}, {"prior": study.truth}, {"prior": Network.from_edges(wrong)})
    )
    assert helped > plain + 0.15
    assert misled > 0.9 * plain


def test_perturbed_series_give_edges_that_lead_from_the_perturbed_genes():
    study = simulate_perturbations(genes=20, perturbed=5, replicates=2, controls=2, times=8, seed=1)

    result = genewire.run("infer", study.dataset)
    scored = score(result, study.dataset, study.truth)

    assert [each.kind for each in result.document.evidence_used] == [
        "time_courses",
        "perturbations",
    ]
    assert scored.aupr > 0.6
    assert scored.right_signs == scored.true_calls > 0.75 * scored.calls > 5


@pytest.mark.parametrize("sizes", [(100, 1, 0), (10, 3, 3), (1, 2, 1)])
@pytest.mark.parametrize("nuisance", ["none", "counts", "factor"])
def test_next_to_nothing_is_called_without_regulation(sizes, nuisance):
    assert genewire.run("infer", idle_knockouts(*sizes, nuisance=nuisance)).document.n_edges <= 1


@pytest.mark.parametrize("nuisance", ["outliers", "dropouts"])
def test_outliers_in_a_screen_without_replicates_are_no_responses(nuisance):
    assert genewire.run("infer", idle_knockouts(100, 1, 0, nuisance=nuisance)).document.n_edges <= 5


@pytest.mark.parametrize(("sizes", "nuisance"), [((8, 1, 2), "outliers"), ((5, 1, 0), "dropouts")])
def test_a_screen_too_small_to_prove_its_outliers_still_doubts_them(sizes, nuisance):
    screens = [idle_knockouts(*sizes, nuisance=nuisance, seed=200 + n) for n in range(8)]
    assert np.mean([genewire.run("infer", each).document.n_edges for each in screens]) <= 2


def test_a_batch_that_holds_half_of_the_knockouts_makes_no_edges():
    def n_edges(seed):
        dataset, shifts = idle_knockouts(20, 3, 5, seed=seed), np.zeros((100, 65))
        shifts[::5, 32:] = np.random.default_rng(seed).normal(0, 1.4, (20, 1))
        return genewire.run("infer", dataset.with_values(dataset.values + shifts)).document.n_edges

    assert sum(map(n_edges, range(4))) <= 2


def test_responses_are_found_among_dropouts():
    study = simulate_perturbations(genes=100, seed=1)
    values = study.dataset.values
    dataset = study.dataset.with_values(
        values * (np.random.default_rng(0).random(values.shape) > 0.03)
    )

    whole, holed = (
        score(genewire.run("infer", each), each, study.truth) for each in (study.dataset, dataset)
    )

    assert holed.aupr > 0.7 * whole.aupr
    assert holed.true_calls > 0.5 * max(holed.calls, whole.true_calls)


def even_screen(followed, controls=0):
    """Each of 60 knockouts lowers four genes: the others of its ring of five, or any four."""
    random = np.random.default_rng(0)
    z = random.normal(size=(60, 60 + controls))
    for gene in range(60):
        others = 12 * np.arange(1, 5) if followed else 1 + random.choice(59, 4, replace=False)
        z[(gene + others) % 60, gene] -= 10
    return find_outliers(z[:, :60], -np.eye(60), z[:, 60:]), z[:, :60] < -6


def test_changes_that_are_spread_evenly_and_go_nowhere_are_outliers_at_their_own_rate():
    outliers, large = even_screen(followed=False)

    assert outliers.share[large].mean() > 0.8
    assert np.median(outliers.density[large]) == pytest.approx(4 / 60 / 4, rel=0.5)


@pytest.mark.parametrize("witness", [{"followed": True}, {"followed": False, "controls": 6}])
def test_a_network_without_hubs_is_known_by_its_cascades_or_its_controls(witness):
    assert not even_screen(**witness)[0].density.any()


def test_without_regulation_responses_are_standard_errors():
    dataset = idle_knockouts(20, 2, 4)
    rows = {gene: row for row, gene in enumerate(dataset.genes)}
    comparisons = find_comparisons(dataset.design, range(44), rows)

    responses = measure_responses(dataset.values, comparisons, roots=False)

    assert stats.kstest(responses.z[~responses.forced], "norm").statistic < 0.04
    assert responses.noise.mean() == pytest.approx(0.5, rel=0.06)
    assert responses.moved[~responses.forced].mean() < 0.02


def test_the_sampler_agrees_with_summing_over_every_set():
    mean = np.array([[-1.0, 0.0, 0.2], [-0.5, -1.0, 0.0], [0.4, 0.3, -1.0]])
    variance, z = 0.1 * mean**2, np.array([-4.0, -2.5, 9.0])
    odds, free = np.outer([0.3, 0.5, 0.8], EFFECT_PRIOR), np.array([True, True, False])
    outliers = np.array([0.002, 0.0, 0.0])
    exact, total = np.zeros(odds.shape), 0.0
    for sizes in product(range(-1, len(EFFECTS)), repeat=3):
        members = np.flatnonzero(np.array(sizes) >= 0)
        chosen = np.array(sizes)[members]
        width = np.sqrt(1 + EFFECTS[chosen] ** 2 @ variance[members])
        residual = (z - EFFECTS[chosen] @ mean[members]) / width
        density = stats.t.pdf(residual, NOISE_DF) / width + outliers
        weight = odds[members, chosen].prod() * density[free].prod()
        exact[members, chosen] += weight
        total += weight
    pushes = Pushes(np.arange(0, 10, 3), np.tile(np.arange(3), 3), mean.ravel(), variance.ravel())

    draws = np.random.default_rng(0).random((40_000, 2))
    sampled = attribute(Target(z, free, outliers, odds), pushes, draws)

    assert sampled == pytest.approx(exact / total, abs=0.01)


@settings(max_examples=25)
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["", "a", "b", "a;c", "e", "lost"]),
            st.sampled_from(["", "x", "y"]),
            st.sampled_from(["", "", "0", "1"]),
        ),
        min_size=3,
        max_size=14,
    ),
    scale=st.sampled_from(["log", "linear"]),
    targets=st.sampled_from([None, ["a"]]),
)
def test_awkward_designs_and_genes_give_probabilities_or_a_refusal(rows, scale, targets):
    noise = np.random.default_rng(len(rows)).random(len(rows))
    spike = np.arange(len(rows)) == 1
    values = np.array([noise, noise, spike, 1e-30 * noise, 9 + 1e-9 * noise])
    sheet = pd.DataFrame(rows, columns=["perturbed", "condition", "time"]).to_dict("list")
    design = Design.from_sheet({"sample": range(len(rows)), **sheet})
    dataset = Dataset(values, tuple("abcde"), design, scale)
    try:
        genewire.check("infer", dataset, targets=targets)
    except InputError:
        assume(False)

    pairs = genewire.run("infer", dataset, targets=targets, resamples=1).pairs

    assert pairs[["score", "probability", "stability"]].stack().between(0, 1).all()
    assert np.isfinite(pairs["weight"]).all()


def test_the_simulator_cuts_the_named_gene_and_refuses_a_share_that_is_no_cut():
    study = simulate_perturbations(genes=10, controls=5, noise=0.0, fluctuation=0.0)
    change = study.dataset.values[:, :10] - study.dataset.values[:, -1:]

    assert np.median(np.diag(change)) == pytest.approx(np.log2(0.05), abs=0.05)
    assert study.dataset.design.sheet["perturbed"][:10] == study.dataset.genes
    with pytest.raises(SpecError, match="cannot leave 2"):
        simulate_perturbations(remaining=2)
