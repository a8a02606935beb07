"""What `infer` decides by itself: the transform, the regulators, and what it says of a prior."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import genewire
from bench_support.infer import among_decoys, waves
from genewire import Dataset, Design, Network
from genewire.motifs.jaspar import bundled_motifs, bundled_releases
from genewire.simulate import autocorrelated_noise, simulate_study

LOGS = simulate_study(genes=15, series=4, times=12).dataset
WANDER = LOGS.values - LOGS.values.min()


@pytest.mark.parametrize(
    ("values", "step"),
    [(2**LOGS.values, "log2"), (WANDER, "Square roots"), (LOGS.values, None)],
    ids=["noise grows with the level", "even noise near zero", "even noise far from zero"],
)
def test_the_transform_follows_the_noise_in_any_unit(values, step):
    small, large = (
        genewire.run("infer", replace(LOGS, matrix=unit * values / values.max(), scale="linear"))
        for unit in (1, 1e6)
    )

    for result in (small, large):
        said = " ".join(result.document.provenance.preparation)
        assert [each for each in ("log2", "Square roots") if each in said] == [step] * bool(step)
    both = small.pairs.merge(large.pairs, on=["source", "target"])
    assert both["score_x"].corr(both["score_y"]) > (0.97 if step == "log2" else 0.9999)


def test_small_levels_that_pass_for_logs_get_the_same_kinetics():
    small = replace(LOGS, matrix=10 * (WANDER / WANDER.max()) ** 2)
    one, other = (
        genewire.run("infer", replace(small, scale=scale)).pairs.set_index(["source", "target"])
        for scale in ("log", "linear")
    )
    assert one["called"].sum() > 3
    assert np.abs(one["probability"] - other["probability"]).max() < 1e-9


def test_a_vertebrates_regulators_are_its_known_factors_unless_the_genes_were_chosen():
    motifs = bundled_motifs(max(bundled_releases()), "vertebrates").motifs
    factors = sorted({each.name.capitalize() for each in motifs if each.name.isalnum()})[:80]
    dataset = autocorrelated_noise(genes=300).dataset
    named = replace(dataset, genes=(*factors, "Actb", *dataset.genes[81:]))
    prior = Network.from_edges(pd.DataFrame({"source": ["Actb"], "target": factors[:1]}))

    def n_regulators(dataset, **fields):
        return genewire.check("infer", dataset, **fields).workload.n_regulators

    assert n_regulators(named) == 80
    assert n_regulators(named, prior=prior) == 81
    assert n_regulators(named, genes=list(named.genes[75:90])) == 15
    assert n_regulators(dataset) == 300


def test_genes_that_do_not_respond_stay_out_of_the_top():
    dataset, regulators = among_decoys(waves(0, targets=40), 0, decoys=150)
    # Two genes without a response share an outlier, as genes with few reads do.
    dataset.values[-2:, 7] += 1.5

    best = genewire.run("infer", dataset, regulators=regulators).pairs.head(40)

    assert not any(gene.startswith("NOISE") for gene in [*best["source"], *best["target"]])


@pytest.fixture(scope="module")
def with_prior():
    """A clock's protein acts half a day after its mRNA. Another gene only rises."""
    times, random = np.repeat(np.arange(0, 48, 4), 2), np.random.default_rng(0)
    clock = np.cos(times * np.pi / 12)
    values = random.normal(8 + np.array([clock, -clock, times / 20, -times / 20, 0 * clock]), 0.05)
    design = Design.from_sheet({"sample": range(len(times)), "time": times})
    dataset = Dataset(values, ("Clock", "Late", "Up", "Down", "Flat"), design, "log")
    # The third edge is false, so the prior is not believed, and the data alone give the signs.
    ends = {"source": ["Clock", "Up", "Flat"], "target": ["Late", "Down", "Up"]}
    known = pd.DataFrame(ends).assign(sign=1)
    return genewire.run("infer", dataset, prior=Network.from_edges(known))


def test_a_sign_against_the_prior_is_withheld_only_where_a_delay_would_explain_it(with_prior):
    pairs = with_prior.pairs.astype({"source": str, "target": str}).set_index(["source", "target"])
    said = pairs[["in_prior", "prior_sign", "sign"]]

    assert said.loc["Clock", "Late"].tolist() == [True, 1, 0]
    assert said.loc["Up", "Down"].tolist() == [True, 1, -1]
    assert said.loc["Late", "Clock"].tolist() == [False, 0, -1]


def test_the_report_parts_known_from_new_and_checks_the_samples(with_prior, tmp_path):
    with_prior.report(tmp_path / "report.html")

    assert "the prior lists 3, and 17 are new" in (tmp_path / "report.html").read_text()
    assert sum(lead.evidence.in_prior for lead in with_prior.document.leads) == 3
    assert with_prior.document.sample_check.components[0].variance_share > 0.3
