"""`validate`, a rule at a time, and NCBI's tbl2asn on the same genes."""

import re
import shutil
import subprocess
from typing import NamedTuple

import pytest
from Bio.Seq import reverse_complement

import marlow
from marlow.formats.annotation.exception_tags import exception_tags

FLANK, CODONS = "CA" * 30, "GCTGAAGTC" * 6
INTRON = f"|GT{'T' * 20}AG|"
SOUND, STOPPED = f"ATG{CODONS}{CODONS}TAA", f"ATG{CODONS}TGA{CODONS}TAA"
SPLICED = f"ATG{CODONS}G{INTRON}CT{CODONS}TAA"
#: tbl2asn only warns of these, but NCBI's guide for genomes forbids them.
FORBIDDEN = {"FeatureCrossesGap", "IntervalBeginsOrEndsInGap"}


class Case(NamedTuple):
    #: Exons and introns in turn, between bars.
    letters: str
    #: Marlow's rule and tbl2asn's, or nothing for a sound gene.
    rule: str = ""
    ncbi: str = ""
    tag: str = ""
    partial: str = ""
    #: How far the first exon's end, and the last one's, fall short of the CDS.
    mrna: tuple = (0, 0)
    copies: int = 1


def between(middle):
    return f"ATG{CODONS}{middle}{CODONS}TAA"


CASES = {
    "sound": Case(SOUND),
    "spliced": Case(SPLICED),
    "other_start": Case("CTG" + SOUND[3:]),
    "no_start": Case("CCC" + SOUND[3:], "missing-start", "StartCodon"),
    "no_stop": Case(SOUND[:-3], "missing-stop", "NoStop"),
    "spare_base": Case(SOUND[:-3] + "C", "missing-stop", "NoStop"),
    "stop_follows": Case(SOUND[:-3] + "|TAA"),
    "inner_stop": Case(STOPPED, "inner-stop", "InternalStop"),
    "pseudo": Case(STOPPED, tag="pseudo=true"),
    "sec": Case(STOPPED, tag="transl_except=(pos:118..120,aa:Sec)"),
    "sec_and_stop": Case(
        between("TGATGA"), "inner-stop", "InternalStop", "transl_except=(pos:118..120,aa:Sec)"
    ),
    "sec_off_frame": Case(
        SOUND, "bad-transl-except", "TranslExceptPhase", "transl_except=(pos:119..121,aa:Sec)"
    ),
    "stated_start": Case("CCC" + SOUND[3:], tag="transl_except=(pos:61..63,aa:Met)"),
    "stop_by_tail": Case(SOUND[:-2], tag="transl_except=(pos:172,aa:TERM)"),
    "code_4": Case(STOPPED, tag="transl_table=4"),
    "code_2": Case(between("AGA"), "inner-stop", "InternalStop", "transl_table=2"),
    "edited_stop": Case(SOUND[:-3] + "CAA", tag="exception=RNA editing"),
    "edited_start": Case(
        "ACG" + SOUND[3:], "missing-start", "BadProteinStart", "exception=RNA editing"
    ),
    "edited_inside": Case(STOPPED, "inner-stop", "StopInProtein", "exception=RNA editing"),
    "cited": Case(STOPPED, "inner-stop", "StopInProtein", "exception=reasons given in citation"),
    "shifted": Case(between("|C|"), tag="exception=artificial frameshift"),
    "mixed": Case(between("|C|"), tag="exception=heterogeneous population sequenced"),
    "short_odd": Case(between("|C|"), tag="exception=nonconsensus splice site"),
    "short_start": Case(between("|C|"), tag="exception=alternative start codon"),
    "after_stop": Case(SOUND + "C", "inner-stop missing-stop", "TransLen"),
    "no_excuse": Case(STOPPED, "inner-stop", "InternalStop", "exception=alternative start codon"),
    "own_excuse": Case(SOUND, "unknown-exception", "ExceptionProblem", "exception=by hand"),
    "intron_10": Case(between("|GTTTTTTTAG|")),
    "intron_9": Case(between("|GTTTTTTAG|"), "short-intron", "ShortIntron"),
    "intron_0": Case(between("||"), "short-intron", "ShortIntron"),
    "odd_motif": Case(between(f"|{'C' * 20}|")),
    "slippage": Case(between("|C|"), tag="exception=ribosomal slippage"),
    "low_quality": Case(between("|C|"), tag="exception=low-quality sequence region"),
    "known_gap": Case(between("N" * 99)),
    "unknown_gap": Case(between("N" * 100 + "CT"), "crosses-gap", "FeatureCrossesGap"),
    "gap_in_intron": Case(between(f"|GT{'N' * 100}AG|")),
    "up_to_gap": Case(between(f"|{'N' * 20}|")),
    "into_gap": Case(between(f"NNN|{'N' * 20}AG|"), "ends-in-gap", "IntervalBeginsOrEndsInGap"),
    "half_x": Case(f"ATG{'NNNGAA' * 20}NNNTAA"),
    "most_x": Case(f"ATG{'NNNNNNGAA' * 20}TAA", "mostly-unknown", "CDShasTooManyXs"),
    "most_x_few_n": Case(f"ATG{'GNAGNAGAA' * 20}TAA", "mostly-unknown", "CDShasTooManyXs"),
    "residues_4": Case("ATGGCTGCTGCTTAA"),
    "residues_3": Case("ATGGCTGCTTAA", "short-protein", "ShortSeq"),
    "partial_5": Case("|AG|CCC" + SOUND[3:], partial="5"),
    "partial_3": Case(SOUND[:-3] + "|GT", partial="3"),
    "partial_stop": Case(SOUND, "partial-with-stop", "PartialProblem", partial="3"),
    "utr": Case(SPLICED, mrna=(0, -9)),
    "other_donor": Case(SPLICED, "outside-mrna", "CDSmRNA", mrna=(9, 0)),
    "short_mrna": Case(SPLICED, "outside-mrna", "CDSmRNA", mrna=(0, 5)),
    "twice": Case(SPLICED, "duplicate-gene", "MissingGeneXref", copies=2),
}


def layout(case):
    """The sequence, and the spans of the gene, its exons and its CDS, counted from 1."""
    cds, at = [], len(FLANK)
    for n, part in enumerate(case.letters.split("|")):
        cds += [(at + 1, at + len(part))] if part and n % 2 == 0 else []
        at += len(part)
    exons = [(start, end - case.mrna[0] * (n == 0)) for n, (start, end) in enumerate(cds)]
    exons[-1] = exons[-1][0], exons[-1][1] - case.mrna[1]
    gene = [(cds[0][0], max(cds[-1][1], exons[-1][1]))]
    return FLANK + case.letters.replace("|", "") + FLANK, gene, exons, cds


def faults_of(folder, case, strand="+", phases=None):
    letters, gene, exons, cds = layout(case)

    def place(start, end):
        return (start, end) if strand == "+" else (len(letters) + 1 - end, len(letters) + 1 - start)

    def row(kind, span, tags, phase="."):
        return "s\tx\t{}\t{}\t{}\t.\t{}\t{}\t{}\n".format(kind, *place(*span), strand, phase, tags)

    tag = re.sub(
        r"pos:(\d+)(?:\.\.(\d+))?,",
        lambda m: "pos:{}..{}%2C".format(*place(int(m[1]), int(m[2] or m[1]))),
        case.tag,
    )
    if case.partial:
        tag = "start_range=.,1" if (case.partial == "5") == (strand == "+") else "end_range=1,."
    rows = []
    for n in range(case.copies):
        rows += [row("gene", *gene, f"ID=g{n}")]
        rows += [row("mRNA", (exons[0][0], exons[-1][1]), f"ID=t{n};Parent=g{n}")]
        rows += [row("exon", exon, f"Parent=t{n}") for exon in exons]
        for k, piece in enumerate(cds):
            phase = phases[k] if phases else -sum(b - a + 1 for a, b in cds[:k]) % 3
            rows += [row("CDS", piece, f"Parent=t{n};{tag}", phase)]
    return check(folder, letters if strand == "+" else reverse_complement(letters), "".join(rows))


def check(folder, letters, text):
    (folder / "genome.fa").write_text(f">s\n{letters}\n")
    (folder / "genes").write_text(text)
    return [fault.rule for fault in marlow.validate(folder / "genome.fa", folder / "genes")]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("name", CASES)
def test_each_rule(tmp_path, name, strand):
    assert faults_of(tmp_path, CASES[name], strand) == CASES[name].rule.split()


def feature_table(name, case):
    _, gene, exons, cds = layout(case)
    key, _, value = case.tag.partition("=")

    def feature(kind, spans, **qualifiers):
        cells = [[str(start), str(end)] for start, end in spans]
        cells[0][0] = "<" * (case.partial == "5") + cells[0][0]
        cells[-1][1] = ">" * (case.partial == "3") + cells[-1][1]
        cells[0].append(kind)
        return cells + [["", "", "", *pair] for pair in qualifiers.items()]

    rows = [[f">Feature {name}"]]
    for n in range(case.copies):
        names = {"product": "hypothetical protein"}
        names |= {f"{kind}_id": f"gnl|ABC|{name}.{kind}{n}" for kind in ("protein", "transcript")}
        pseudo = {"pseudo": ""} if key == "pseudo" else {}
        names = {} if pseudo else names
        rows += feature("gene", gene, locus_tag=f"ABC_{name}{n}", **pseudo)
        rows += feature("mRNA", exons, **names)
        rows += feature("CDS", cds, **names, **({key: value} if key else {}))
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.skipif(not shutil.which("tbl2asn"), reason="needs NCBI's tbl2asn")
@pytest.mark.usefixtures("unsanitized")
def test_tbl2asn_agrees(tmp_path):
    with (tmp_path / "a.fsa").open("w") as fasta:
        for name, case in CASES.items():
            code = case.tag.partition("transl_table=")[2] or 1
            fasta.write(f">{name} [organism=Aspergillus niger] [gcode={code}]\n{layout(case)[0]}\n")
    (tmp_path / "a.tbl").write_text("".join(map(feature_table, CASES, CASES.values())))
    # Only -R, -T and -P would make it use the network.
    command = "tbl2asn -i a.fsa -M n -a r10u -V v -R F -T F -P F"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True, timeout=60)
    rejections = {name: set() for name in CASES}
    for line in (tmp_path / "a.val").read_text().splitlines():
        code, name = re.search(r"\[\w+\.(\w+)\]", line), re.search(r"(?:lcl|ABC)\|(\w+)", line)
        if name and (line.startswith(("ERROR", "REJECT")) or code[1] in FORBIDDEN):
            rejections[name[1]].add(code[1])
    differences = {
        name: codes
        for name, codes in rejections.items()
        if bool(codes) != bool(faults_of(tmp_path, CASES[name]))
        or CASES[name].ncbi not in " ".join(codes)
    }
    assert differences == {}


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("phases", ["01", "12"])
def test_phases(tmp_path, strand, phases):
    assert faults_of(tmp_path, Case(SPLICED), strand, phases) == ["bad-phase"]


def cds_row(start, end, tags="Parent=t", strand="+"):
    return f"s\tx\tCDS\t{start}\t{end}\t.\t{strand}\t0\t{tags}\n"


def test_an_end_at_the_edge_is_partial_without_a_mark(tmp_path):
    assert check(tmp_path, CODONS, cds_row(1, 54)) == []
    assert check(tmp_path, f"C{'N' * 10}{CODONS}{'n' * 10}C", cds_row(12, 65)) == []
    assert check(tmp_path, f"C{CODONS}C", cds_row(2, 55)) == ["missing-start", "missing-stop"]


def test_overlapping_rows_are_told_in_words(tmp_path):
    assert "overlapping-exons" in check(tmp_path, SOUND, cds_row(1, 60) + cds_row(1, 114))
    faults = marlow.validate(tmp_path / "genome.fa", tmp_path / "genes")
    assert not any("'" in fault.as_row() for fault in faults)


def test_an_id_or_a_locus_tag_used_twice(tmp_path):
    letters = SOUND + FLANK + SOUND
    assert check(tmp_path, letters, cds_row(1, 114) + cds_row(175, 288)) == ["reused-id"]
    tagged = cds_row(1, 114, "Parent=a;locus_tag=A_1") + cds_row(175, 288, "Parent=b;locus_tag=A_1")
    assert check(tmp_path, letters, tagged) == ["reused-id"]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("spans", [[(115, 228)], [(1, 54), (115, 174)]])
@pytest.mark.parametrize(("gene", "rules"), [(SOUND, []), (STOPPED[3:], ["inner-stop"])])
def test_across_the_origin(tmp_path, strand, spans, gene, rules):
    gene = "ATG" + gene[3:]
    gene = gene if strand == "+" else reverse_complement(gene)
    text = "s\tx\tregion\t1\t174\t.\t+\t.\tID=s;Is_circular=true\n"
    text += "".join(cds_row(*span, strand=strand) for span in spans)
    assert check(tmp_path, gene[60:] + FLANK + gene[:60], text) == rules


def test_a_linear_sequence_has_no_origin(tmp_path):
    assert check(tmp_path, SOUND[60:] + FLANK + SOUND[:60], cds_row(115, 228)) == ["past-the-end"]


def test_a_file_without_genes_is_refused(tmp_path):
    with pytest.raises(marlow.MarlowError, match="genes: holds no CDS"):
        check(tmp_path, SOUND, "##gff-version 3\n")


def written(folder, letters, rows):
    lines = (f"s\t.\t{k}\t{a}\t{b}\t.\t{strand}\t.\t{tags}\n" for k, a, b, strand, tags in rows)
    (folder / "a.gff3").write_text("".join(lines))
    (folder / "a.fa").write_text(f">s\n{letters}\n")
    return folder / "a.fa", folder / "a.gff3"


@pytest.mark.parametrize("turned", ["gene", "mRNA", "exon", "CDS"])
@pytest.mark.parametrize("stated", ["", ";exception=trans-splicing"])
def test_rows_on_both_strands_need_trans_splicing(tmp_path, turned, stated):
    rows = [("CDS", 61, 117, "+", f"ID=c;Parent=t{stated}")] + [
        (kind, start, 204, "-" if kind == turned else "+", tags)
        for kind, start, tags in [
            ("gene", 61, "ID=g"),
            ("mRNA", 61, "ID=t;Parent=g"),
            ("exon", 61, "Parent=t"),
            ("CDS", 148, f"ID=c;Parent=t{stated}"),
        ]
    ]
    faults = marlow.validate(*written(tmp_path, FLANK + between("C" * 30) + FLANK, rows))
    assert ("mixed-strands" in {fault.rule for fault in faults}) != bool(stated)


@pytest.mark.parametrize("strand", "+-")
def test_a_row_says_that_a_stop_is_read_through_even_across_an_intron(tmp_path, strand):
    letters = FLANK + between(f"T{INTRON.strip('|')}GA") + FLANK
    rows = [("gene", 61, 201, "ID=g"), ("stop_codon_read_through", 118, 144, "Parent=long.c")]
    for name, end in ("long", 201), ("short", 144):
        rows += [("mRNA", 61, end, f"ID={name};Parent=g")]
        rows += [("CDS", *at, f"ID={name}.c;Parent={name}") for at in [(61, 118), (143, end)]]
    if strand == "-":
        letters, rows = (
            reverse_complement(letters),
            [(k, 262 - b, 262 - a, t) for k, a, b, t in rows],
        )
    genome, path = written(tmp_path, letters, [(k, a, b, strand, t) for k, a, b, t in rows])
    assert "inner-stop" not in {fault.rule for fault in marlow.validate(genome, path)}
    [gene] = marlow.read_annotation(path, genome)
    place = "join(118,143..144)" if strand == "+" else "complement(join(118..119,144))"
    stated = [exception_tags(each, strand).get("transl_except") for each in gene.transcripts]
    assert stated == [[f"(pos:{place},aa:OTHER)"], None]
    assert len(gene.rows) == len(rows) and not gene.flaw
