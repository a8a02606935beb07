"""What users of other tools ran into, as far as reading settles it."""

import gzip

import numpy as np
import pytest

from genewire.data.id_map import IdMap
from tests.engine.io.files import assert_matrix, read, refusal, text

MATRIX = "gene,a,b\nG1,1.5,2\nG2,3,4.5\n"


def test_the_sheet_settles_the_orientation():
    turned = "id,G1,G2,G3\na,1,2,3\nb,4,5,6\n"
    dataset, report = read(turned, "sample\nb\na\n")
    assert_matrix(dataset, ["G1", "G2", "G3"], "ab", [[1, 4], [2, 5], [3, 6]])
    assert (report.orientation, report.orientation_from) == ("samples_in_rows", "sheet")
    dataset, report = read(turned)
    assert (dataset.genes, report.orientation_from) == (("a", "b"), "default")
    assert "taken to be rows" in report.warnings[0]
    assert refusal(read, ",a,b\na,1,2\nb,3,4\n", "sample\na\nb\n").place["field"] == "orientation"


def test_the_sheet_settles_the_orientation_however_far_down_its_samples_are():
    turned = text([["id", "G1"], *([f"s{row}", row] for row in range(500))])
    assert read(turned, "sample\ns499\n", unlisted_samples="drop")[0].values.tolist() == [[499]]


def test_the_sheet_is_joined_by_name_with_ids_verbatim():
    dataset, report = read("gene,007,7,1e5\nG1,1,2,3\n", "sample,time\n1e5,3\n7,2\nx,9\n007,1\n")
    assert dataset.samples == ("007", "7", "1e5")
    assert dataset.design.times.tolist() == [1, 2, 3]
    assert report.only_in_sheet.names == ["x"]


def test_unmatched_samples_are_listed_for_both_sides():
    error = refusal(read, MATRIX, "sample\na\nB\n")
    assert "Only in the matrix (1): 'b'. Only in the sheet (1): 'B'." in error.cause
    dataset, report = read(MATRIX, "sample\na\nB\n", unlisted_samples="drop")
    assert_matrix(dataset, ["G1", "G2"], "a", [[1.5], [3]])
    assert (report.only_in_matrix.names, report.only_in_sheet.names) == (["b"], ["B"])
    assert (
        refusal(read, MATRIX, "sample\nx\n", unlisted_samples="drop").code == "names-do-not-match"
    )


@pytest.mark.parametrize(
    "sheet",
    [
        '"","time"\n"b",2\n"a",1\n',
        '"time"\n"b" 2\n"a" 1\n',
        '"sample"\t"time"\n"1"\t"b"\t2\n"2"\t"a"\t1\n',
        "time\tsample\nr1\t2\tb\nr2\t1\ta\n",
        "Time point (h),Sample ID\n2,b\n1,a\n",
        "sample\ttime\tperturbed\nb\t2\na\t1\n",
    ],
)
def test_layouts_of_a_sheet(sheet):
    assert read(MATRIX, sheet)[0].design.times.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("sheet", "row", "column"),
    [
        ("sample,time\na,1\nb,late\n", 3, "time"),
        ("sample,time\na,1\n,2\nb,3\n", 3, "sample"),
        ("sample,time\na,1\nb,2\nb,3\n", 3, "time"),
        ("sample,time,condition\na,1,x\nb,1", 3, "3"),
        ('sample,time\na,0\nb,"1,440"\n', 3, "time"),
    ],
)
def test_a_faulty_sheet_is_refused_with_the_place(sheet, row, column):
    place = refusal(read, MATRIX, sheet).place
    assert (place["file"], place["row"], place["column"]) == ("sheet", row, column)


@pytest.mark.parametrize(
    ("scale", "merged", "rule"),
    [
        ("counts", [10, np.nan], "sum"),
        ("linear", [5, 6], "mean"),
        ("log", [5, 6], "mean"),
        ("ratio", [4, 6], "geometric mean"),
    ],
)
def test_duplicate_genes_are_merged_as_suits_the_scale(scale, merged, rule):
    dataset, report = read("gene,a,b\nG1,2,NA\nG2,1,1\nG1,8,6\n", scale=scale)
    assert dataset.genes == ("G1", "G2")
    np.testing.assert_allclose(dataset.values, [merged, [1, 1]])
    assert (report.merged_genes.names, report.merge_rule) == (["G1"], rule)


def test_duplicate_samples_are_refused():
    assert refusal(read, "gene,a,b,a\nG1,1,2,3\n").place["sample"] == "a"


def test_probes_are_named_by_an_id_map_or_by_the_files_own_column():
    matrix = "probe,Symbol,a\nENSG00000141510.12,TP53,4\np2,TP53,6\np3,---,7\np4,NA,8\np5,NA,9\n"
    assert read(matrix)[0].genes[0] == "ENSG00000141510.12"
    id_map = IdMap({"ENSG00000141510": "TP53", "P2": "TP53"})
    for dataset, report in (read(matrix, gene_column="symbol"), read(matrix, id_map=id_map)):
        assert_matrix(dataset, ["TP53", "p3", "p4", "p5"], "a", [[10], [7], [8], [9]])
        assert report.unmapped_genes.names == ["p3", "p4", "p5"]
    assert refusal(read, MATRIX, id_map=id_map).place["field"] == "id_map"
    assert "'Symbol'" in refusal(read, matrix, gene_column="other").cause


def test_symbols_made_into_dates_are_flagged_and_never_merged():
    names = ["1-Mar", "1-Mar", "Sep-02", "45352", "NA", "nan", "SEPT2", "DEC1", "#N/A", "#N/A"]
    dataset, report = read(text([["gene", "a"], *([name, 5] for name in names)]))
    assert dataset.genes == ("1-Mar", "1-Mar#2", *names[2:-1], "#N/A#2")
    assert (dataset.values == 5).all()
    assert report.suspicious_genes.names == ["1-Mar", "Sep-02", "45352"]


@pytest.mark.parametrize(
    ("cells", "scale"),
    [
        ("0,12,340", "counts"),
        ("-3,12,340", "linear"),
        ("4.1,7.2,12", "log"),
        ("-1.2,-0.1,2", "log_ratio"),
    ],
)
def test_the_scale_is_recognised_or_declared(cells, scale):
    report = read(f"gene,a,b,c\nG1,{cells}\n")[1]
    assert (report.scale, report.scale_declared) == (scale, False)
    report = read(f"gene,a,b,c\nG1,{cells}\n", scale="linear")[1]
    assert (report.scale, report.scale_declared) == ("linear", True)


@pytest.mark.parametrize(("scale", "cell"), [("counts", -1), ("ratio", -0.5), ("log", 25_000)])
def test_values_that_contradict_the_declared_scale_are_refused(scale, cell):
    place = refusal(read, f"{MATRIX}G3,1,{cell}\n", scale=scale).place
    assert (place["row"], place["column"], place["field"]) == (4, "b", "scale")


def test_a_panel_that_could_be_logs_or_levels_says_so():
    random = np.random.default_rng(0)
    means = random.uniform(0.2, 8, (60, 1))

    def doubted(deviations, **options):
        values = np.abs(random.normal(means, deviations, (60, 30))).round(3)
        rows = [["gene", *(f"s{n}" for n in range(30))]]
        rows += [[f"G{n}", *row] for n, row in enumerate(values.tolist())]
        return any("unlogged" in each for each in read(text(rows), **options)[1].warnings)

    assert doubted(0.3 + means / 20)
    assert not doubted(0.3 + means / 20, scale="log")
    assert not doubted(0.5 / (1 + means))


def test_genes_and_samples_without_values_are_listed():
    report = read("gene,a,b\nG1,NA,NA\nG2,3,NA\n")[1]
    assert (report.empty_genes.names, report.empty_samples.names) == (["G1"], ["b"])


@pytest.mark.parametrize(
    "cell", ["high", "1.2.3", "0x10", "1_000", "-", "Inf", "-inf", "1e999", "1e200"]
)
def test_text_and_infinity_are_refused_with_row_and_column(cell):
    place = refusal(read, f"# note\n{MATRIX}\nG3,1,{cell}\nG4,1,2\n").place
    assert (place["file"], place["row"], place["column"]) == ("matrix", 6, "b")


def test_a_cut_off_file_is_refused():
    assert refusal(read, MATRIX + "G3,1").place == {"file": "matrix", "row": 4, "column": "3"}
    assert refusal(read, MATRIX + '"G').place["row"] == 4
    assert "cut off" in refusal(read, gzip.compress(MATRIX.encode())[:-9]).remedy
    assert "3 genes" in refusal(read, "#1.2\n3\t1\nName\tDescription\ta\nG1\tx\t1\n").cause
    assert "cut off" in refusal(read, f"!series_matrix_table_begin\n{MATRIX}").cause


def test_a_geo_series_with_an_empty_table_points_to_the_supplementary_files():
    error = refusal(
        read, '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\n!series_matrix_table_end\n'
    )
    assert "no expression values" in error.cause
    assert "supplementary" in error.remedy


def test_the_design_is_recorded_as_the_sheet_describes_it():
    sheet = "sample,time,condition\na,0,x;y\nb,1 h,x\nc,1 h,x\nd,4 h,x\ne,4 h,y\nf,,y\n"
    design = read("gene,a,b,c,d,e,f\nG1,1,2,3,4,5,6\n", sheet)[1].design
    assert (design.courses.names, design.shared_baselines.names) == (["x", "y"], ["a"])
    assert (design.times, design.time_unit, design.n_steady_state) == ([0, 1, 4], "h", 1)
    assert design.replicated
    assert design.uneven_steps


def test_a_report_stays_small():
    rows = ([f"{row // 2}{'x' * 500}", "NA", row] for row in range(2_000))
    report = read(text([["gene", "a", "b"], *rows]))[1]
    assert report.merged_genes.count == 1_000
    assert len(report.model_dump_json()) < 20_000


def test_a_sheet_of_one_column_may_have_spaces_in_its_names():
    assert read("gene,s 1,s 2\nG1,1,2\n", "sample\ns 2\ns 1\n")[0].samples == ("s 1", "s 2")


def test_time_points_that_are_words_are_labels():
    design = read(MATRIX, "sample,timepoint\na,early\nb,late\n")[0].design
    assert design.sheet["timepoint"] == ("early", "late")
