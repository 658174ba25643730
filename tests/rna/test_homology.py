import gzip
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from pyhmmer.easel import Alphabet, TextSequence
from pyhmmer.plan7 import Background, Builder

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.data.sequences import reverse_complement
from marlow.errors import MarlowError
from marlow.experiments.screening import with_known_genes
from marlow.formats.annotation.gff3_merging import Element, merge_gff3
from marlow.rna.homology import searching
from marlow.rna.homology.families import BUNDLE, for_organelle, read_families
from marlow.rna.homology.genes import find_rna_genes, on_rrnas
from marlow.rna.scan.output import as_elements
from marlow.rna.scan.results import Locus
from marlow.testing import check_step
from marlow_kernels.rna.profiles import peak_scores
from marlow_plugins.steps.rna_genes import RnaGenes

FAMILIES = {family.name: family for family in read_families()}
PHE = b"GCGGATTTAGCTCAGTTGGGAGAGCGCCAGACTGAAGATCTGGAGGTCCTGTGTTCGATCCACAGAATTCGCA"


def noise(length, seed=0):
    return np.random.default_rng(seed).choice(np.frombuffer(b"ACGT", "u1"), length).tobytes()


def consensus(name):
    return FAMILIES[name].profile().consensus.upper().replace("U", "T").encode()


def planted(*parts):
    """Each part begins at a multiple of 1,000, from 1,000 on."""
    padded = (part + noise(-len(part) % 1000, n) for n, part in enumerate(parts, 1))
    return noise(1000) + b"".join(padded)


def find(letters, *names, **options):
    return find_rna_genes({"c": letters}, [FAMILIES[name] for name in names], **options)


def plain_peaks(codes, profile):
    best, inserted, peaks = [0] * len(profile), [0] * len(profile), []
    for code in codes:
        diagonal = deleted = peak = 0
        for k, column in enumerate(profile):
            matched = min(max(diagonal + column[code], 0), 255)
            diagonal, best[k] = best[k], max(matched, deleted, inserted[k])
            inserted[k] = max(matched + column[8], inserted[k] + column[9], 0)
            deleted, peak = max(matched + column[10], deleted + column[11], 0), max(peak, matched)
        peaks.append(peak)
    return np.reshape(peaks, (-1, 64)).max(axis=1).tolist()


@pytest.mark.parametrize("widest", [16, 32, 64])
@pytest.mark.parametrize("highest", [12, 60])
def test_the_kernel_matches_a_plain_alignment(widest, highest):
    random = np.random.default_rng(1)
    codes = random.integers(0, 5, (192, 64), np.uint8)
    profile = random.integers(-25, highest, (23, 16), np.int8)
    profile[:, 8:12] = random.integers(-14, 0, (23, 4))
    peaks = peak_scores(codes, profile, widest)
    for lane in 0, 17, 40, 63:
        assert peaks[:, lane].tolist() == plain_peaks(codes[:, lane], profile.tolist())


def test_trnas_have_anticodons_and_introns_on_either_strand():
    spliced = PHE[:37] + b"AAAAACTTCGGTCAAGTTA" + PHE[37:]
    plain, plus, minus = find(planted(PHE.lower(), spliced, reverse_complement(spliced)), "tRNA")
    assert {gene.attributes["Name"][0] for gene in (plain, plus, minus)} == {"tRNA-Phe-GAA"}
    assert plain.main.exons == ((1000, 1073),)
    assert plus.main.exons == ((2000, 2037), (2056, 2092))
    assert minus.main.exons == ((3000, 3036), (3055, 3092))
    stated = "(pos:complement(3057..3059),aa:Phe,seq:gaa)"
    assert minus.main.attributes["anticodon"] == [stated]


def test_the_amino_acid_follows_the_sequences_code():
    letters = planted(PHE[:33] + b"TCA" + PHE[36:])
    assert find(letters, "tRNA")[0].attributes["Name"] == ["tRNA-Xxx-TCA"]
    assert find(letters, "tRNA", organelles={"c": 4})[0].attributes["Name"] == ["tRNA-Trp-TCA"]


def test_a_trna_with_a_broken_arm_is_a_pseudogene():
    (gene,) = find(planted(PHE[:26] + b"CAACACG" + PHE[33:]), "tRNA")
    assert (gene.biotype, gene.type_of(gene.main)) == ("pseudogene", "pseudogenic_tRNA")


def test_a_decayed_copy_of_an_snrna_is_a_pseudogene():
    whole = consensus("U6")
    decayed = bytes(b"CATG"[b"ACGT".index(x)] if n % 7 == 5 else x for n, x in enumerate(whole))
    genes = find(planted(whole, decayed, whole), "U6")
    types = [gene.type_of(gene.main) for gene in genes]
    assert types == ["snRNA", "pseudogenic_transcript", "snRNA"]


def test_a_repeat_that_descends_from_a_trna_is_no_gene():
    rodent_id = b"GGGGCTGGGGATTTAGCTCAGTGGTAGAGCGCTTGCCTAGCAAGCGCAAGGCCCTGGGTTCGGTCCCCAGCTCCG"
    assert [gene.biotype for gene in find(planted(rodent_id + b"A" * 12), "tRNA")] == ["pseudogene"]


def test_an_animals_mitochondrion_has_whole_rrnas_and_armless_trnas():
    own = {family.name: family for family in for_organelle([], 2)}
    serine, small = (
        own[name].profile().consensus.upper().replace("U", "T").encode()
        for name in ("mt-tRNA-GCT_mammalia", "SSU_rRNA_mito_mammalia")
    )
    letters = planted(reverse_complement(serine), small)
    trna, rrna = find(letters, "tRNA", organelles={"c": 2})
    assert (trna.attributes["Name"], trna.extent) == (["tRNA-Ser-GCT"], (1000, 1000 + len(serine)))
    assert (rrna.biotype, rrna.extent) == ("rRNA", (2000, 2000 + len(small)))
    assert not find(letters, "tRNA")


def test_batches_and_threads_change_nothing(monkeypatch):
    u6, small = consensus("U6"), consensus("SSU_rRNA_eukarya")
    letters = planted(u6, reverse_complement(small), PHE, noise(9000, 9), reverse_complement(u6))
    names = "tRNA", "U6", "U6atac", "SSU_rRNA_eukarya", "SSU_rRNA_bacteria"
    genes = find(letters, *names, threads=1)
    assert [(gene.biotype, gene.strand, *gene.extent) for gene in genes] == [
        ("snRNA", "+", 1000, 1000 + len(u6)),
        ("rRNA", "-", 2000, 2000 + len(small)),
        ("tRNA", "+", 4000, 4073),
        ("snRNA", "-", 14000, 14000 + len(u6)),
    ]
    monkeypatch.setattr(searching, "_BATCH", 3000)
    assert find(letters, *names, threads=3) == genes


def test_an_rna_may_fill_its_sequence_and_none_spans_two():
    genome = {"a": PHE, "empty": b"", "b": PHE[:30], "c": PHE[30:], "n": b"N" * 500}
    first, *others = find_rna_genes(genome, list(FAMILIES.values()))
    assert (first.seqid, first.extent, first.biotype) == ("a", (0, 73), "tRNA")
    assert not others


def mutated(letters, share, seed):
    bases = np.frombuffer(letters, "u1").copy()
    changed = np.random.default_rng(seed).random(len(bases)) < share
    bases[changed] = np.frombuffer(noise(changed.sum(), seed), "u1")
    return bases.tobytes()


def shapes(genes):
    ends = ((gene, gene.main) for gene in genes)
    return [(gene.seqid, gene.strand, x.exons, x.partial5, x.partial3) for gene, x in ends]


def test_copies_of_an_rrna_are_placed_without_a_search(monkeypatch):
    small = consensus("SSU_rRNA_eukarya")
    unit = noise(3000, 1) + small + noise(3000, 2)
    units = [mutated(unit, 0.004, n) for n in range(30)]
    units = [each[: 3200 + 9 * n] + b"R" + each[3201 + 9 * n :] for n, each in enumerate(units)]
    units[20] = units[20][:3500] + units[20][3502:]
    genome = {"array": b"".join(units), "cut": reverse_complement(unit[:4000])}
    searched, found = [], searching._found
    monkeypatch.setattr(
        searching, "_found", lambda *given: searched.append(len(given[2][0])) or found(*given)
    )
    genes = find_rna_genes(genome, [FAMILIES["SSU_rRNA_eukarya"]], threads=1)
    starts = np.cumsum([3000, *map(len, units[:-1])]).tolist()
    ends = (np.cumsum([*map(len, units)]) - 3000).tolist()
    whole = [("array", "+", (span,), False, False) for span in zip(starts, ends, strict=True)]
    assert shapes(genes) == [*whole, ("cut", "-", ((0, 1000),), False, True)]
    assert sum(searched) < len(genome["array"]) / 4


@pytest.mark.parametrize("minus", [False, True])
@pytest.mark.parametrize(
    ("before", "size"), [(b"GGAAGGGCACCACCAGGAGT", 400), (b"AAGTCGTAACAAGGT", 900)]
)
def test_an_rrnas_intron(before, size, minus):
    small = consensus("SSU_rRNA_eukarya")
    at = small.index(before) + len(before)
    letters = (
        noise(500) + small[:at] + b"A" + noise(size - 2, 1) + b"G" + small[at:] + noise(500, 2)
    )
    [gene] = find(reverse_complement(letters) if minus else letters, "SSU_rRNA_eukarya")
    edges = [500, 500 + at, 500 + at + size, len(letters) - 500]
    expected = sorted(len(letters) - edge for edge in edges) if minus else edges
    assert np.ravel(gene.main.exons).tolist() == expected


def test_an_insert_in_a_diverged_part_is_noted():
    small = consensus("SSU_rRNA_eukarya")
    [gene] = find(planted(small[:700] + noise(500, 1) + small[800:]), "SSU_rRNA_eukarya")
    assert len(gene.main.exons) == 1
    assert "400 inserted bases" in gene.main.attributes["Note"][0]


def test_an_rna_that_an_end_or_a_gap_cuts_is_partial_and_no_pseudogene():
    u1, five, small = map(consensus, ("U1", "5S_rRNA", "SSU_rRNA_eukarya"))
    genome = {
        "a": noise(300) + five[:95],
        "b": noise(300) + b"N" * 50 + u1[60:] + noise(300, 1),
        "c": reverse_complement(noise(300) + small[:-100]),
        "d": noise(3000) + small[600:] + noise(300, 1),
        "e": noise(300) + PHE[:-6],
        "whole": planted(u1, five),
    }
    genes = find_rna_genes(
        genome, [*map(FAMILIES.get, ("U1", "5S_rRNA", "SSU_rRNA_eukarya", "tRNA"))]
    )
    # Nothing cuts "d", so it is a scrap, which NCBI would reject with an open end.
    types = ["rRNA", "snRNA", "rRNA", "pseudogene", "tRNA", "snRNA", "rRNA"]
    assert [gene.biotype for gene in genes] == types
    assert shapes(genes)[:3] == [
        ("a", "+", ((300, 395),), False, True),
        ("b", "+", ((350, 290 + len(u1)),), True, False),
        ("c", "-", ((0, len(small) - 100),), False, True),
    ]
    assert [each[3:] for each in shapes(genes)[3:]] == [(False, False), (False, True)] + 2 * [
        (False, False)
    ]
    assert genes[4].attributes["Name"] == ["tRNA-Phe-GAA"]


def test_an_rrna_that_goes_on_in_the_next_contig_is_found_in_both():
    small = consensus("SSU_rRNA_eukarya")
    genome = {"a": noise(300) + small[:1100], "b": small[1100:] + noise(300, 1)}
    genes = find_rna_genes(genome, [FAMILIES["SSU_rRNA_eukarya"]], threads=1)
    assert shapes(genes) == [
        ("a", "+", ((300, 1400),), False, True),
        ("b", "+", ((0, len(small) - 1100),), True, False),
    ]


def test_an_rna_across_the_origin_of_a_circle():
    [gene] = find(PHE[20:] + noise(1000) + PHE[:20], "tRNA", circles=["c"])
    assert (gene.extent, gene.attributes["Name"]) == ((1053, 1126), ["tRNA-Phe-GAA"])


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("Intron_gpII Group II catalytic intron", "group_II_intron"),
        ("Intron_gpI Group I catalytic intron", "group_I_intron"),
        ("SECIS_1 Selenocysteine insertion sequence 1", "regulatory_region"),
        ("K_chan_RES Potassium channel RNA editing signal", "regulatory_region"),
        ("psaA psaA RNA", "regulatory_region"),
        ("Fungi_SRP Fungal signal recognition particle RNA", "SRP_RNA"),
        ("SL1 SL1 spliced leader RNA", "ncRNA"),
        ("Hairpin Hairpin ribozyme", "ribozyme"),
    ],
)
def test_a_familys_type(words, kind):
    name, description = words.split(" ", 1)
    assert replace(FAMILIES["U6"], name=name, description=description).type == kind


def unpaired_model(bases, threshold):
    """Each column gives its base 1.9 bits, and a match follows a match 98 times in 100."""
    size, rna = len(bases), Alphabet.rna()
    rows = ["[ ROOT 0 ] - - - - - -", "S 0 -1 0 1 4 0 0 90 99 -8 -8 -0.017 -8"]
    rows += [
        "IL 1 1 2 1 4 1 1 90 99 -2 -2 -2 -2 0 0 0 0",
        "IR 2 2 3 2 3 1 1 90 99 -2 -1 -2 0 0 0 0",
    ]
    for node, base in enumerate(bases.decode(), 1):
        at, is_last = 3 * node, node == size
        on = (
            f"{at + 2} 2 0 0 90 99 * 0" if is_last else f"{at + 2} 3 0 0 90 99 -6.644 -0.029 -6.644"
        )
        emitted = " ".join("1.9" if each == base else "-3.486" for each in "ACGT")
        rows += [f"[ MATL {node} ] {node} - {base.replace('T', 'U')} - - -"]
        rows += [f"ML {at} {at - 1} 3 {on} {emitted}", f"D {at + 1} {at - 1} 3 {on}"]
        rows += [f"IL {at + 2} {at + 2} 3 {on} 0 0 0 0"]
    rows += [f"[ END {size + 1} ] - - - - - -", f"E {3 * size + 3} {3 * size + 2} 3 -1 0 0 0 0 0"]
    head = FAMILIES["U6"].text.decode().partition("\nCM\n")[0]
    sizes = {"STATES": 3 * size + 4, "NODES": size + 2, "CLEN": size, "W": 90, "GA": threshold}
    for tag, value in sizes.items():
        head = re.sub(rf"(?m)^{tag} .*", f"{tag} {value}", head)
    sequence = TextSequence(name="U6", sequence=bases.decode().replace("T", "U")).digitize(rna)
    Builder(rna).build(sequence, Background(rna))[0].write(profile := io.BytesIO())
    text = "".join([head, "\nCM\n", *(f" {row}\n" for row in rows), "//\n"])
    return replace(
        FAMILIES["U6"],
        columns=size,
        reach=90,
        threshold=threshold,
        text=text.encode() + profile.getvalue(),
    )


def test_a_model_without_pairs_gets_its_own_score_and_not_its_profiles():
    bases = noise(50, 7)
    [gene] = find_rna_genes({"c": planted(bases)}, [unpaired_model(bases, 85.0)])
    assert gene.extent == (1000, 1050)
    score = float(gene.main.attributes["bit_score"][0])
    assert score == pytest.approx(50 * (1.9 - 0.029), abs=0.5)


def test_a_gene_that_codes_from_an_rrna_is_false():
    def gene(name, *cds):
        return Gene(name, "c", "-", (Transcript(name, cds),))

    rnas = find(planted(consensus("5S_rRNA"), PHE), "5S_rRNA", "tRNA")
    genes = [gene("on", (900, 1080)), gene("over", (0, 90), (1500, 1800)), gene("t", (1900, 2200))]
    assert on_rrnas(genes, rnas) == {"on"}


@pytest.mark.parametrize(("family", "false"), [("SSU_rRNA_eukarya", {"on"}), ("5S_rRNA", set())])
def test_so_is_one_on_a_scrap_of_an_rrna_but_not_one_on_a_dead_5s(family, false):
    whole = consensus(family)
    scrap, best = rnas = find(planted(whole[: len(whole) * 7 // 10], whole), family)
    assert (scrap.biotype, best.biotype) == ("pseudogene", "rRNA")
    assert on_rrnas([Gene("on", "c", "-", (Transcript("t", ((900, 1080),)),))], rnas) == false


def test_a_locus_names_its_known_family():
    blank = Locus(*[1] * 10)._replace(strand="+", rows=["A"], structure=".")
    blank = blank._replace(best_window=(0, 1))
    loci = [blank._replace(sequence="c", start=start, end=start + 120) for start in (0, 990)]
    elements = with_known_genes(as_elements(loci), find(planted(PHE), "tRNA"))
    novel, known = (each.row().rstrip() for each in elements)
    assert "known" not in novel and known.endswith(";known_family=tRNA;known_gene=c.r1")


def test_a_locus_gives_way_to_the_rna_that_has_inherited_its_id(tmp_path):
    [rna] = find(planted(PHE), "tRNA")
    locus = Element(replace(rna, id="rna1", biotype="ncRNA"))
    found, merged = [replace(rna, id="rna1")], tmp_path / "merged.gff3"
    merge_gff3(Annotation([], {"c": 2000}), merged, found=found, loci=[locus])
    assert {gene.id for gene in marlow.read_annotation(merged)} == {"rna1", "rna1_2"}


def test_a_kept_rna_keeps_its_place_and_its_name(tmp_path):
    found = find(planted(PHE, PHE), "tRNA")
    Annotation([replace(found[1], id="c.r1", source="curator")]).write(tmp_path / "kept.gff3")
    kept, merged = marlow.read_annotation(tmp_path / "kept.gff3"), tmp_path / "merged.gff3"
    merge_gff3(kept, merged, found=found, taken={"c.r1"})
    genes = [(gene.id, gene.extent[0]) for gene in marlow.read_annotation(merged)]
    assert genes == [("c.r1_2", 1000), ("c.r1", 2000)]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: b"", "not a text file of Infernal"),
        (lambda text: b">a\nACGU\n", "not a text file of Infernal"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text[:-500], "cut short"),
        (lambda text: text[:5000] + text[9000:], "damaged"),
        (lambda text: text[:-3000] + text[-2000:], "damaged"),
        (lambda text: text.replace(b"CLEN ", b"CLEN x"), "damaged"),
        (lambda text: text.replace(b"\nW        ", b"\nW        900000"), "damaged"),
        (lambda text: text.replace(b"GA       44.00", b"GA       nan"), "damaged"),
        # Infernal would end the process on each of these.
        (lambda text: re.sub(rb".*\[ MAT. +9 \].*\n", b"", text), "a node is missing"),
        (lambda text: re.sub(rb"( D +7 +)\d+", rb"\g<1>1", text), "state 7 is not sound"),
        (lambda text: re.sub(rb"( IL +1 .*)0\.000", rb"\g<1>1e99", text), "state 1 is not sound"),
        (lambda text: text.replace(b"NULL     0.000", b"NULL   999.000"), "sound NULL line"),
        (lambda text: text.replace(b"PBEGIN   0.05", b"PBEGIN   1.00"), "sound PBEGIN line"),
        (lambda text: text.replace(b"CONS  yes", b"CONS  no"), "no consensus"),
        (lambda text: text.replace(b"\nECM", b"\n#ECM"), "cmcalibrate"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    (tmp_path / "my.cm").write_bytes(damage(FAMILIES["U6"].text))
    with pytest.raises(MarlowError, match=message):
        read_families([tmp_path / "my.cm"])


def test_the_bundled_models_pass_as_a_user_s_would():
    assert read_families([BUNDLE]) == read_families()


def test_annotate_writes_bundled_and_given_families(tmp_path):
    text = FAMILIES["U6"].text.replace(b"U6 spliceosomal RNA", b"A riboswitch; of=mine")
    (tmp_path / "my.cm.gz").write_bytes(gzip.compress(text.replace(b"\n", b"\r\n")))
    (tmp_path / "c.fa").write_bytes(b">c\n" + planted(PHE, consensus("U6"), consensus("U4")))
    options = {"model": "fungi", "rfam": tmp_path / "my.cm.gz", "locus_tag": "ABC", "threads": 1}
    marlow.annotate(tmp_path / "c.fa", tmp_path / "out", **options)
    rows = [line.split("\t") for line in (tmp_path / "out/merged.gff3").read_text().splitlines()]
    assert [row[2] for row in rows if "family=" in row[-1]] == ["tRNA", "riboswitch", "snRNA"]
    assert sum("locus_tag=ABC_R" in row[-1] for row in rows) == 2
    marlow.annotate(tmp_path / "c.fa", tmp_path / "next", ids_from=tmp_path / "out", **options)
    assert len({(tmp_path / x / "merged.gff3").read_text() for x in ("out", "next")}) == 1


def test_the_step_keeps_to_what_it_declares():
    check_step(RnaGenes())


def test_jobs_share_their_threads_pipelines(monkeypatch):
    made, make = [], searching._pipeline
    monkeypatch.setattr(searching, "_pipeline", lambda *given: made.append(given) or make(*given))
    names = ["U1", "U2", "SSU_rRNA_eukarya", "SSU_rRNA_bacteria"]
    hits = searching.search({"s": planted(*map(consensus, names))}, [FAMILIES[n] for n in names], 1)
    assert [hit.family.name for hit in hits] == names
    assert len(made) == 2
