"""`infer` on single cells."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_array, csr_array

import genewire
from bench_support.scoring import Case, cell_case, real_case, with_sheet
from genewire import Dataset, Design, InputError, Network
from genewire.context import Context
from genewire.execution import parse_spec
from genewire.io.datasets import read_dataset
from genewire.methods.infer.cells import correlations, trial
from genewire.methods.infer.cells.confounders import CellBlock
from genewire.methods.infer.cells.noise import CountingNoise
from genewire.methods.infer.cells.plan import plan_cells
from genewire.stages import Runner


@cache
def case(**options):
    return cell_case(**{"genes": 400, "cells": 2_500, "molecules": 1_000} | options)


def run(made, **fields):
    return genewire.run("infer", made.dataset, **made.fields | fields)


def correlate(dataset, **fields):
    context = Context(parse_spec({"method": "infer", **fields}), dataset)
    plan = plan_cells(context.spec, context)
    blocks = plan.lenient.blocks()
    contrasts = [plan.guides.contrasts(block, plan.lenient.groups) for block in blocks]
    landmarks, count = plan.roles.regulators, len(plan.genes)
    return plan, correlations.correlate(plan.cells, blocks, contrasts, landmarks, count, Runner())


def test_the_pass_gives_the_correlations_of_plain_residuals(monkeypatch):
    monkeypatch.setattr(correlations, "GENES_AT_ONCE", 25)
    made = case(cells=900, types=1)
    plan, found = correlate(made.dataset, **made.fields)
    counts = made.dataset.to_frame()
    total, detected = counts.sum(), np.log((counts > 0).sum())
    levels = np.log2(1 + counts / total * total.median()).loc[list(plan.genes)].to_numpy()
    donors = pd.get_dummies(made.dataset.design.sheet["donor"]).to_numpy(float)
    curves = 1, detected, detected**2, np.log(total), np.log(total) ** 2
    terms = np.column_stack([donor * curve for donor in donors.T for curve in curves])
    residuals = levels.T - terms @ np.linalg.lstsq(terms, levels.T)[0]
    seen = (levels > 0).sum(axis=1)
    expected = np.corrcoef(residuals.T) * np.sqrt(np.outer(seen / (seen + 2), seen / (seen + 2)))
    np.fill_diagonal(expected, 1)
    np.testing.assert_allclose(found.matrix, expected[:, found.landmarks], atol=1e-4)
    assert found.df == 900 - 4 * 5


@pytest.mark.parametrize("logged", [False, True])
def test_counting_noise_is_told_from_real_variation(logged):
    random = np.random.default_rng(0)
    rates = np.full((200, 2_000), 0.7)
    rates[:20] *= random.gamma(0.5, 2, (20, 2_000))
    counts = random.poisson(rates).astype(float)
    values = np.log1p(counts / counts.sum(axis=0) * 150) if logged else counts
    design = Design.from_sheet({"sample": [f"c{n}" for n in range(2_000)]})
    genes = tuple(f"g{n:03}" for n in range(200))
    plan, found = correlate(Dataset.of(values, genes, design, "log" if logged else "counts"))
    assert CountingNoise.of(plan.cells).molecules.all()
    assert found.signal[20:].mean() < 0.1
    assert 0.3 < found.signal[:20].mean() < 0.7


@pytest.mark.parametrize("molecule", [0.3, 1.0, 10.0])
def test_counting_noise_is_unbiased_at_every_rate_and_among_many_groups(molecule):
    rates, n_cells = np.array([0.05, 0.3, 1, 2, 5, 20, 100]), 200_000
    levels = np.log2(1 + molecule * np.random.default_rng(0).poisson(rates, (n_cells, len(rates))))
    noise, squares = np.zeros((2, len(rates)))
    counting, basis = CountingNoise(np.full(n_cells, molecule), np.log(2)), np.eye(100).repeat(4, 0)
    for cells in np.arange(n_cells).reshape(-1, 400):
        block = CellBlock(cells, basis / 2)
        noise += counting.squares(csr_array(levels[cells]), block).sum(axis=0)
        squares += np.square(block.residuals(levels[cells])).sum(axis=0)
    np.testing.assert_allclose(noise, squares, rtol=0.015)


@pytest.mark.parametrize("options", [{}, {"programmes": 3}, {"switched": 0.4}])
def test_planted_edges_are_called_at_the_stated_rate(options):
    score = case(**options).score()
    assert score["true"] > 0.2 * score["edges"]
    assert score["true"] >= score["expected"] - 0.05 * score["calls"]
    assert score["right"] == score["signed"]


@pytest.mark.parametrize(
    ("options", "without"),
    [
        ({}, ()),
        ({"donors": 40, "types": 6}, ()),
        ({"programmes": 3}, ()),
        ({"guides": 10}, ()),
        ({}, ("donor", "cell_type")),
    ],
)
def test_depth_donors_types_and_states_make_no_edges(options, without):
    made = case(regulated=False, **options)
    made = replace(made, dataset=with_sheet(made.dataset, without))
    assert run(made).document.n_edges <= 3


@pytest.mark.parametrize("column", ["donor", "batch", "time", "pseudotime", "dose"])
def test_a_recorded_cause_of_two_genes_makes_no_edge(column):
    """With no third gene to betray it, only the sheet can."""
    made, random = case(regulated=False), np.random.default_rng(0)
    values, cause = made.dataset.values.copy(), random.integers(8, size=2_500)
    ends = np.argsort(values.sum(axis=1))[200:202]
    values[ends] = random.poisson((0.2 + cause) * values.sum(axis=0) / 2_000, (2, 2_500))
    dataset = with_sheet(made.dataset.with_values(values), ["donor"] * (column == "donor"))
    source, target = (dataset.genes[end] for end in ends)

    def probability(dataset, **fields):
        regulators = [source, *set(made.sources) - {target}]
        pairs = genewire.run("infer", dataset, regulators=regulators, **fields).pairs
        return pairs.set_index(["source", "target"])["probability"][source, target]

    told = with_sheet(dataset, **{column: cause.tolist()})
    assert probability(told, covariates=["dose"] * (column == "dose")) < 0.01
    assert probability(dataset) > 0.2


def test_a_time_for_each_cell_is_a_pseudotime():
    made, times = case(), np.random.default_rng(0).random(2_500).tolist()
    timed, ordered = (
        run(replace(made, dataset=with_sheet(made.dataset, **{name: times}))).pairs
        for name in ("time", "pseudotime")
    )
    called = timed[timed["probability"] > 0.5]
    assert len(called.merge(ordered, on=["source", "target", "probability"])) == len(called) > 50


def test_perturbed_cells_reveal_regulators_whose_mrna_says_nothing():
    made = case(guides=8, switched=1.0, cells=4_000)
    guided = sorted(set(made.dataset.design.sheet["perturbed"]) & set(made.sources))
    made = replace(made, sources=guided)
    score = made.score()
    blind = replace(made, dataset=with_sheet(made.dataset, ["perturbed"])).score()
    assert score["aupr"] > blind["aupr"] + 0.1
    assert score["right"] > 0.8 * score["calls"] > 0.8 * 40
    document = run(made).document
    assert [used.kind for used in document.evidence_used] == ["single_cells", "perturbations"]
    assert all(edge.evidence.response for edge in document.edges if edge.source in guided)


def test_a_perturbed_gene_need_not_be_measured():
    made = case(guides=8, cells=4_000)
    lost = made.truth["source"].value_counts().index[0]
    rows = np.flatnonzero(np.array(made.dataset.genes) != lost)
    genes = tuple(made.dataset.genes[row] for row in rows)
    dataset = replace(made.dataset, matrix=made.dataset.matrix[rows], genes=genes)
    edges = run(replace(made, dataset=dataset)).network.edges.query("source == @lost")
    assert len(edges.merge(made.truth, on=["source", "target", "sign"])) > 0.7 * len(edges) > 5


def test_a_perturbation_with_a_donor_to_itself_is_no_screen():
    made = case()
    donors, gene = made.dataset.design.sheet["donor"], made.sources[0]
    dataset = with_sheet(made.dataset, perturbed=[gene * (each == donors[0]) for each in donors])
    document = run(replace(made, dataset=dataset)).document
    assert len(document.evidence_used) == 1
    assert any("make no edges" in warning and gene in warning for warning in document.warnings)


def test_form_order_threads_and_shards_change_nothing(monkeypatch):
    monkeypatch.setattr(correlations, "GENES_AT_ONCE", 150)
    monkeypatch.setattr(trial, "_SOURCES_AT_ONCE", 8)
    made, random = case(guides=8, cells=4_000), np.random.default_rng(0)
    rows, columns = map(random.permutation, made.dataset.shape)
    dense = made.dataset.block(rows, columns)
    genes, design = (
        tuple(made.dataset.genes[row] for row in rows),
        made.dataset.design.take(columns),
    )
    expected = run(made, threads=1).pairs
    for matrix in (dense, csc_array(dense)):
        other = replace(made, dataset=Dataset(matrix, genes, design, "counts"))
        pd.testing.assert_frame_equal(run(other, threads=3).pairs, expected, check_exact=True)


def test_one_type_is_chosen_with_samples():
    made = case()
    types = made.dataset.design.sheet["cell_type"]
    document = run(made, samples={"cell_type": types[0]}).document
    assert document.evidence_used[0].n_samples == types.count(types[0])
    assert document.n_edges > 10


def test_candidates_a_prior_and_resamples():
    made = case()
    plain, halved = made.score(), made.half_of_the_edges(0)
    assert halved.score()["aupr"] > plain["aupr"] + 0.1
    assert any("no weight" in each for each in run(halved.shuffled_prior(0)).document.warnings)
    allowed = made.truth.head(60)
    pairs = run(made, candidates=Network.from_edges(allowed), resamples=3).pairs
    assert len(pairs.merge(allowed, on=["source", "target"])) == len(pairs) > 40
    assert pairs["stability"][pairs["called"]].mean() > 0.7


def test_the_report_shows_pools_and_the_map_of_cells(tmp_path):
    result = run(case())
    first = result.document.illustrations[0]
    assert abs(np.corrcoef(first.source_levels, first.target_levels)[0, 1]) > 0.7
    assert "cell_type" in result.document.sample_check.components[0].explained_by
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Pool of cells" in page
    assert "Cells of one type should lie together" in page


def test_without_a_list_pairs_are_ranked_but_not_called():
    made = case()
    made = Case.of(made.dataset, made.truth)
    document, score = run(made).document, made.score()
    assert score["calls"] == 0
    assert score["aupr"] > 20 * made.chance
    assert any("best marker" in warning for warning in document.warnings)


def test_the_factors_among_a_files_variable_genes_are_found(shared_data):
    dataset, report = read_dataset(shared_data / "user_files" / "10x_pbmc68k_reduced.h5ad")
    sources = set(genewire.run("infer", dataset).pairs["source"])
    assert {"SPIB", "IRF8"} < sources
    assert "GZMB" not in sources
    assert not any("G2M" in warning for warning in report.warnings)


def test_too_few_cells_are_refused():
    made = case()
    with pytest.raises(InputError, match="cells more than there are groups"):
        run(made, samples={"sample": list(made.dataset.samples[:25])})


@pytest.mark.parametrize(
    ("name", "least"), [("sc_mdc", 1.38), ("sc_hesc100", 2.24), ("sc_yeast", 1.2)]
)
def test_real_cells_rank_known_edges_above_chance(shared_data, name, least):
    made = real_case(name, shared_data)
    score = made.score()
    assert score["aupr"] > least * made.chance
    assert score["calls"] < 10


@pytest.mark.parametrize(("true_step", "other_step", "least"), [(1, 6, 400), (4, 15, 120)])
def test_listed_genes_that_regulate_nothing_leave_the_stated_rate_true(
    true_step, other_step, least
):
    def listed_among_others(seed):
        made = cell_case(genes=2_000, cells=5_000, seed=seed)
        others = sorted(set(made.targets) - set(made.sources))
        listed = [*made.sources[::true_step], *others[::other_step]]
        return replace(made, sources=listed, fields={"regulators": listed}).score()

    total = pd.DataFrame(map(listed_among_others, (0, 10, 11))).sum()
    assert total["true"] > least
    assert (total["expected"] - total["true"]) / total["calls"] < 0.1
