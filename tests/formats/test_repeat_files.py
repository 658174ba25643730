import math
import shutil
import subprocess

import numpy as np
import pytest

from marlow.data.repeats import COPY, Family, LtrElement, Repeats
from marlow.errors import MarlowError
from marlow.formats.annotation.gff3_output import in_order
from marlow.formats.repeats import library
from marlow.formats.repeats.kinds import class_of, standard_kind
from marlow.formats.repeats.library import read_library, write_library
from marlow.formats.repeats.reading import read_repeats
from marlow.formats.repeats.writing import repeat_rows, write_out

GENOME = {"c": b"A" * 9000, "1": b"A" * 500}
FAMILIES = [Family("f 1;a=b,%41", "LTR/Gypsy", b"A" * 300), Family("(AT)n", "Simple_repeat")]
REPEATS = Repeats(
    FAMILIES,
    {
        "c": np.array([(0, 90, 1, 0, 0, 90, 7, 0.125), (95, 200, -1, 0, 9, 99, 0, 0)], COPY),
        "1": np.array([(5, 500, 0, 1, 0, 0, 3, math.nan)], COPY),
    },
    [
        LtrElement("c", (10, 60), (900, 950), 5, 0.026, "-", 0),
        LtrElement("1", (0, 9), (90, 99), 0, 0),
    ],
)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file").write_text(text.replace("|", "\t"))
        return tmp_path / "file"

    return save


def listed(repeats):
    """Each copy, with its family's name and kind, and its divergence in thousandths."""
    return [
        (name, *row[:3], *repeats.families[row[3]][:2], *row[4:7], f"{row[7]:.3f}")
        for name, copies in repeats.copies.items()
        for row in copies.tolist()
    ]


def test_a_library_is_read_as_each_tool_writes_it(saved, tmp_path):
    families = read_library(
        saved(
            ">rnd-1#LTR/Gypsy ( Size = 9 )\nacgt\nRYx-\n>TE_1#MITE/DTA\nA\n>empty\n"
            ">M1|Mariner/Tc1|Zea mays\nC\n>plain from a paper\nG\n>apart #LINE/L1\nT\n"
        )
    )
    assert families == [
        ("rnd-1", "LTR/Gypsy", b"ACGTRYN"),
        ("TE_1", "MITE/DTA", b"A"),
        ("M1", "DNA/TcMar", b"C"),
        ("plain", "Unknown", b"G"),
        ("apart", "LINE/L1", b"T"),
    ]
    write_library([*families, Family("placed")], tmp_path / "again.fa")
    assert read_library(tmp_path / "again.fa") == families


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">p#LINE\nMEEL\n", "protein FASTA, and a repeat library must be DNA"),
        (">#LTR\nA\n", "no name"),
        (">a\n", "no bases"),
        (">chr1\n" + "A" * 11, "is this a genome"),
    ],
)
def test_what_is_no_library_is_refused(saved, monkeypatch, text, cause):
    monkeypatch.setattr(library, "LONGEST_FAMILY", 10)
    with pytest.raises(MarlowError, match=cause):
        read_library(saved(text))


def test_the_files_of_a_library_share_one_limit(saved, monkeypatch):
    monkeypatch.setattr(library, "LARGEST_LIBRARY", 7)
    path = saved(">a\nACGT\n")
    assert read_library(path)
    with pytest.raises(MarlowError, match="past 7 bases"):
        read_library(path, path)


def test_kinds_are_brought_to_one_spelling():
    given = "MITE/DTM LTR/unknown DNA/Helitron DNA/HAT LINE? SINE/tRNA tRNA DNA/hAT-Ac Odd/one"
    wanted = "DNA/MULE-MuDR LTR RC/Helitron DNA/hAT LINE SINE/tRNA tRNA DNA/hAT-Ac Odd/one"
    assert list(map(standard_kind, given.split())) == wanted.split()
    assert class_of("DNA/Helitron") == "RC"


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        (
            "  SW perc perc\nscore div. del.\n\n"
            " 55 12.5 0.0 1.0 c 11 90 (8910) C f LTR/Gypsy (5) 99 20 1 *",
            ("f", "LTR/Gypsy", 19, 99, 55, "0.125"),
        ),
        (
            "585|55|125|0|10|c|10|90|-8910|-|f|LTR|Gypsy|-5|99|20|1",
            ("f", "LTR/Gypsy", 19, 99, 55, "0.125"),
        ),
        (  # From pandas, without `bin`, and with a column of the user's.
            "55.0|125.0|0.0|10.0|c|10.0|90.0|-8910.0|-|f|LTR|Gypsy|-5.0|99.0|20.0|1|seen",
            ("f", "LTR/Gypsy", 19, 99, 55, "0.125"),
        ),
        (
            'c|RepeatMasker|similarity|11|90|12.5|-|.|Target "Motif:(TA)n" 20 99',
            ("(TA)n", "Simple_repeat", 19, 99, 0, "0.125"),
        ),
        (
            "c|RepeatMasker|dispersed_repeat|11|90|55|-|.|ID=1;Target=f 20 99",
            ("f", "Unknown", 19, 99, 55, "nan"),
        ),
        (
            "c|RepeatMasker|repeat_region|11|90|55|-|.|Name=f;Note=DNA/hAT-Ac",
            ("f", "DNA/hAT-Ac", 0, 0, 55, "nan"),
        ),
        (
            "c|EDTA|helitron|11|90|55|-|.|ID=h;Name=f;classification=DNA/Helitron;identity=0.875",
            ("f", "DNA/Helitron", 0, 0, 55, "0.125"),
        ),
        (
            "c|TAIR10|transposable_element|11|90|.|-|.|ID=t;Name=t;Alias=f\n"
            "c|TAIR10|transposon_fragment|11|90|.|-|.|Parent=t\n"
            "c|TAIR10|transposable_element_gene|21|80|.|-|.|ID=g",
            ("f", "Unknown", 0, 0, 0, "nan"),
        ),
        ("c|Marlow|repeat_region|11|90|.|-|.|ID=repeat1", ("Unknown", "Unknown", 0, 0, 0, "nan")),
        ("c|10|90|f#LINE/L1|0|-\nother|1|9|g", ("f", "LINE/L1", 0, 0, 0, "nan")),
        (
            "c|10|90|DNA/DTC|0|-\nc|5|10|target_site_duplication",
            ("DNA/DTC", "DNA/DTC", 0, 0, 0, "nan"),
        ),
    ],
)
def test_each_format_gives_the_same_place(saved, text, rest):
    assert listed(read_repeats(saved(text), GENOME)) == [("c", 10, 90, -1, *rest)]


def test_repeatmaskers_table_from_a_spreadsheet_is_not_taken_for_ucscs(saved):
    repeats = read_repeats(saved("55|12|0|1|c|11|90|-8910|+|f|LTR/Gypsy|20|99|-5|1|*"), GENOME)
    assert listed(repeats) == [("c", 10, 90, 1, "f", "LTR/Gypsy", 19, 99, 55, "0.120")]


def test_bed_with_another_files_columns_after_its_own(saved):
    [row] = listed(read_repeats(saved("1|10|90|1|0|99|g|0|+"), GENOME))
    assert row[:3] == ("1", 10, 90)


def test_a_whole_element_of_edta_is_one_copy(saved):
    tags = "Name=f;Classification=LTR/Copia;ltr_identity=1.0000"
    parts = [("target_site_duplication", 6, 10), ("long_terminal_repeat", 11, 60)]
    parts += [("Copia_LTR_retrotransposon", 11, 950), ("long_terminal_repeat", 901, 950)]
    rows = [f"c|EDTA|{kind}|{a}|{b}|.|+|.|Parent=r;{tags}\n" for kind, a, b in parts]
    rows.append(f"c|EDTA|repeat_region|6|955|.|?|.|ID=r;{tags}\n")
    repeats = read_repeats(saved("".join(rows)), GENOME)
    assert [row[:3] for row in listed(repeats)] == [("c", 5, 955)]
    assert repeats.elements == [LtrElement("c", (10, 60), (900, 950), 5, 0, "+", 0)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("chr9|1|5", "no sequence name in common"),
        ("c|1|5\n1|1|501", "2.*another assembly"),
        ("c|x|gene|1|5|.|+|.|ID=g", "file of genes"),
        (">f#LTR\nACGT", "looks like FASTA"),
        ("5 1.0 0 0 c 1 9 (0) + f LTR 1 9 (0) 1\n5 1.0 0 0 c 1", "expected 14 columns"),
        ("5 101.0 0 0 c 1 9 (0) + f LTR 1 9 (0) 1", "divergence"),
        ("5 1.0 0 0 c 1 9 (0) + f LTR 1 9999999999 (0) 1", "or more"),
    ],
)
def test_wrong_places_are_refused(saved, text, cause):
    with pytest.raises(MarlowError, match=cause):
        read_repeats(saved(text), GENOME)


def test_repeatmasker_may_have_found_nothing(saved):
    text = "There were no repetitive sequences detected in a.fa\n"
    assert not read_repeats(saved(text), GENOME).copies


def test_the_table_is_read_back(tmp_path):
    write_out(REPEATS, {"c": 9000, "1": 500}, tmp_path / "r.out")
    assert listed(read_repeats(tmp_path / "r.out", GENOME)) == listed(REPEATS)
    second = (tmp_path / "r.out").read_text().splitlines()[4].split()
    assert second[4:9] + second[11:] == ["c", "96", "200", "(8800)", "C", "(201)", "99", "10", "2"]


def test_gff3_is_valid_and_is_read_back(tmp_path):
    path = tmp_path / "r.gff3"
    path.write_text("##gff-version 3\n" + "".join(in_order(repeat_rows(REPEATS, 1e-8))))
    assert ";age=1300000\n" in path.read_text()
    again = read_repeats(path, GENOME)
    assert [x[:6] + x[8:] for x in listed(again)] == [x[:6] + x[8:] for x in listed(REPEATS)]
    assert [x._replace(distance=round(x.distance, 4)) for x in again.elements] == REPEATS.elements
    if shutil.which("gt"):
        subprocess.run(["gt", "gff3validator", "-typecheck", "so", path], check=True)
