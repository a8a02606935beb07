"""A file for each sample, and differential-expression tables."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genewire.data.id_map import IdMap
from genewire.data.names import NameIndex
from genewire.io.datasets import read_dataset
from tests.engine.io.files import SPELLINGS, assert_matrix, read, refusal, text, upload

IDS = [f"T{n}" for n in range(6)]
COUNTS = np.random.default_rng(0).poisson(300, (6, 3))
STAR_TOP = [[f"N_{why}", 9, 9, 9] for why in ("unmapped", "multimapping", "noFeature", "ambiguous")]
GDC = "gene_id gene_name unstranded stranded_first stranded_second tpm_unstranded"
TOOLS = {
    "{}/quant.sf": ("Name Length EffectiveLength TPM NumReads", lambda n: [900, 750.5, 1.25, n]),
    "{}/kallisto/abundance.tsv": ("target_id length est_counts tpm", lambda n: [9, n, 1.25]),
    "{}.genes.results": (
        "gene_id transcript_id(s) length effective_length expected_count TPM FPKM",
        lambda n: ["x", 900, 750.5, n, 1.25, 2.5],
    ),
    "{}_ReadsPerGene.out.tab": (STAR_TOP, lambda n: [n + 5, 7, n]),
    "{}.rna_seq.augmented_star_gene_counts.tsv": (GDC, lambda n: ["x", n + 5, n, 7, 1.25]),
    "{}.htseq.counts.txt": ([], lambda n: [n]),
}  # fmt: skip


def rows_of(pattern, counts, order=range(6)):
    top, cells = TOOLS[pattern]
    end = [] if top else [["__no_feature", 70], ["__alignment_not_unique", 80]]
    body = [[IDS[row], *cells(int(counts[row]))] for row in order]
    return [*([top.split()] if isinstance(top, str) else top), *body, *end]


def parts(files, sheet=None, **keywords):
    sources = [upload(content, name) for name, content in files.items()]
    return read_dataset(sources, sheet and upload(sheet), **keywords)


def written(pattern, names="abc"):
    return {pattern.format(s): text(rows_of(pattern, COUNTS[:, n])) for n, s in enumerate(names)}


@pytest.mark.parametrize("pattern", TOOLS)
def test_each_tools_files_give_their_counts(pattern):
    dataset, report = parts(files := written(pattern))
    assert_matrix(dataset, IDS, "abc", COUNTS)
    assert dataset.scale == "counts"
    assert "counts were read" in report.warnings[0]
    assert_matrix(parts(dict([*files.items()][:1]))[0], IDS, "a", COUNTS[:, :1])


@settings(max_examples=40)
@given(
    pattern=st.sampled_from(list(TOOLS)),
    order=st.permutations(range(6)),
    spelling=st.sampled_from(["tabs", "crlf", "commas", "quotes", "utf-16", "gzip", "xlsx"]),
    odd=st.integers(0, 2),
)
def test_a_file_that_was_sorted_and_saved_again_gives_the_same(pattern, order, spelling, odd):
    files = written(pattern)
    files[[*files][odd]] = SPELLINGS[spelling](rows_of(pattern, COUNTS[:, odd], order))
    assert parts(files)[0].to_frame().loc[IDS].to_numpy().tolist() == COUNTS.tolist()


def test_stars_strand_suits_all_the_samples_and_is_named():
    files = written("{}_ReadsPerGene.out.tab")
    assert "reverse" in parts(files)[1].warnings[0]
    files["d.tab"] = text([*STAR_TOP, *([gene, 100, 52, 48] for gene in IDS)])
    dataset, report = parts(files)
    assert "unstranded" in report.warnings[0]
    assert (dataset.values[:, :3] == COUNTS + 5).all()


def test_transcripts_are_summed_through_an_id_map():
    files = written("{}/quant.sf")
    assert "'id_map'" in parts(files)[1].warnings[-1]
    files = {name: content.replace("T1\t", "T1|G0|DDX|\t") for name, content in files.items()}
    dataset, _ = parts(files, id_map=IdMap({name: "AB"[n // 3] for n, name in enumerate(IDS)}))
    assert_matrix(dataset, "AB", "abc", [COUNTS[:3].sum(axis=0), COUNTS[3:].sum(axis=0)])


def test_the_sheet_says_which_part_of_a_files_name_is_the_sample():
    files = written("{}.htseq.counts.txt", ["GSM1_wt", "GSM2_wt", "GSM3_ko"])
    assert parts(files, "sample\nGSM3\nGSM2\nGSM1\n")[0].samples == ("GSM1", "GSM2", "GSM3")


def test_bare_columns_of_fractions_are_not_taken_for_counts():
    assert parts({"a": "G1\t3.5\nG2\t7.25\n", "b": "G1\t3\nG2\t8\n"})[0].scale == "log"


def test_logs_are_not_joined_to_levels_but_levels_on_either_side_of_fifty_are():
    files = {"x": "gene,a,b\nG1,1.5,2.5\nG2,33.5,41.5\n", "y": "gene,c\nG1,2.5\nG2,60.5\n"}
    assert parts(files)[0].scale == "linear"
    files["x"] = "gene,a,b\nG1,1.1,1.5\nG2,5.5,5.9\n"
    assert "not of one kind" in refusal(parts, files).cause


def test_matrices_are_joined_gene_by_gene():
    files = {"x": "gene,a,b\nG1,1,2\nG2,3,4\n", "y": gzip.compress(b"gene,c\nG2,6\nG1,5\n")}
    assert_matrix(parts(files)[0], ["G1", "G2"], "abc", [[1, 2, 5], [3, 4, 6]])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda content: content[: content.index("T5")], "only one of them has 'T5'"),
        (lambda content: content.replace("1.25\t", "1.25\tx", 1), "row 2"),
        (lambda _: written("{}.genes.results")["a.genes.results"], "not of one kind"),
    ],
)
def test_a_file_that_does_not_fit_is_named(change, words):
    files = written("{}/quant.sf")
    error = refusal(parts, files | {"c/quant.sf": change(files["c/quant.sf"])})
    assert words in error.cause
    assert error.place["file"] == "c/quant.sf"


def test_files_that_are_named_alike_need_their_folders():
    sources = [upload(content, "quant.sf") for content in written("{}/quant.sf").values()]
    assert "s01/quant.sf" in refusal(read_dataset, sources).remedy


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (",baseMean,log2FoldChange,lfcSE,stat,pvalue,padj", "80.5,{},0.2,3.1,0.01,NA"),
        (",logFC,logCPM,F,PValue,FDR", "{},5.5,9.5,0.01,0.1"),
        ("ID,adj.P.Val,P.Value,t,B,logFC,Gene.symbol", "0.1,0.01,3.1,-2.5,{},x"),
        (",p_val,avg_log2FC,pct.1,pct.2,p_val_adj", "0.01,{},0.5,0.25,0.1"),
        ("names,scores,logfoldchanges,pvals,pvals_adj", "3.1,{},0.01,0.1"),
        ("test_id,value_1,value_2,log2(fold_change),test_stat,p_value", "9.5,2.5,{},3.1,0.01"),
        ("gene,logFC,FDR,up,changed,rank,cluster", "{},0.01,1,0,7,3"),
        ("gene,FoldChange,log2FC,P value", "1.7,{},0.01"),
    ],
)
def test_a_differential_expression_table_is_one_contrast(header, cells):
    content = (
        f"{header}\nG1,{cells.format(2.5)}\nG2,{cells.format(0.5)}\nG3,{cells.format('Inf')}\n"
    )
    dataset, report = parts({"ko_vs_wt.csv": content})
    assert_matrix(dataset, ["G1", "G2", "G3"], ["ko_vs_wt"], [[2.5], [0.5], [np.nan]])
    assert (dataset.scale, report.format) == ("log_ratio", "contrasts")


@pytest.mark.parametrize("half", [0.5, -2])
def test_unlogged_fold_changes_are_logged(half):
    assert read(f"gene,FC,p\nG1,4,0.1\nG2,{half},0.2\n")[0].values.tolist() == [[2], [-1]]


def test_contrasts_side_by_side_stacked_or_in_files_of_their_own():
    wide = "Gene ID,a.p-value,a.log2foldchange,b.p-value,b.log2foldchange\nG1,.1,1,.1,3\nG2,.1,2,NA,NA\n"  # noqa: E501
    stacked = "gene,contrast,logFC,FDR\nG1,a,1,.1\nG2,a,2,.1\nG1,b,3,.1\n"
    files = {"a.csv": "gene,logFC,FDR\nG1,1,.1\nG2,2,.1\n", "b.csv": "gene,logFC,FDR\nG1,3,.1\n"}
    for dataset, _ in (read(wide), read(stacked), parts(files)):
        np.testing.assert_array_equal(dataset.values, [[1, 3], [2, np.nan]])
        assert [name[0] for name in dataset.samples] == ["a", "b"]
    assert "'contrast'" in refusal(read, "gene,x,logFC,FDR\nG1,a,1,.1\nG1,b,3,.1\n").remedy


@pytest.mark.parametrize(
    "form",
    ["{}|4609", "ENSG00000136997.2|{}", "gene-{}", "{} (4609)", "{}_ENSG00000136997", "{}__chr8"],
)
def test_a_symbol_finds_the_id_that_holds_it(form):
    match = NameIndex([form.format("MYC"), "MYC-AS1", "JUN|1", "JUN|2"]).match(
        ["Myc", "JUN", "AS1"]
    )
    assert (match.positions, match.ambiguous, match.missing) == ({"Myc": 0}, ["JUN"], ["AS1"])
