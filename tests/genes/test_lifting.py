"""`annotate --lift`."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.data.cds_exceptions import Edited, Recoded
from marlow.data.genetic_code import coding_sequence, genetic_code
from marlow.data.sequences import Record, reverse_complement
from marlow.errors import MarlowError
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.lifting import candidates, placing
from marlow.genes.lifting.carrying import carried
from marlow.genes.lifting.following import with_probabilities
from marlow.genes.lifting.placing import placements, without_nuclear_copies
from marlow.genes.lifting.products import with_found_products
from marlow.genes.lifting.source import Source, with_lasting_tags
from marlow.genes.matching.identity import identity
from marlow.genes.matching.synteny import Pair, Place, merits
from other_assembly import OtherAssembly
from synthetic import synthetic_genome, write_genome

QUICK = ["mask-repeats", "rna-genes", "transposons", "draw"]


def shape(gene):
    return gene.seqid, gene.strand, {(each.cds, each.exons) for each in gene.transcripts}


def with_ends(gene):
    """With UTRs, and an isoform that has a spliced one."""
    start, end = gene.span
    main = replace(gene.main, untranslated=((start - 30, start), (end, end + 40)))
    other = replace(
        main, id=f"{main.id}2", untranslated=((start - 95, start - 60), (start - 9, start))
    )
    return replace(gene, transcripts=(main, other))


def placed(old, genes, new, threads=1):
    return placements(Source(old, genes, 1), new, 1, threads)


def annotated(folder, old, genes, new, model, **options):
    for name in "old", "new":
        (folder / name).mkdir(exist_ok=True)
    source, (genome, _) = (
        write_genome(folder / "old", old, genes),
        write_genome(folder / "new", new),
    )
    options = {"model": model, "skip": QUICK, "threads": 1, **options}
    marlow.annotate(genome, folder / "out", lift=source, **options)
    with (folder / "out" / "lifted.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    found = {gene.id: gene for gene in marlow.read_annotation(folder / "out" / "merged.gff3")}
    return {r["source"]: (r, found.get(r["id"])) for r in rows if r["fate"] != "copy"}, found


@pytest.mark.parametrize("seed", range(4))
def test_untouched_genes_are_exact_in_another_assembly(seed):
    old, genes = synthetic_genome(seed, 60, spacing=(250, 500))
    genes, other = list(map(with_ends, genes)), OtherAssembly(old, seed, block=4000)
    found = placed(old, genes, other.genome)
    assert found == placed(old, genes, other.genome, threads=2)
    firsts = [each for each in found if not each.copy]
    untouched = [(other.untouched(g), p.found) for g, p in zip(genes, firsts, strict=True)]
    untouched = [each for each in untouched if each[0]]
    assert len(untouched) > 30
    for right, own in untouched:
        isoforms = {(each.isoform.cds, each.isoform.exons) for each in own.projections}
        assert (*own.place[:2], isoforms) == shape(right)
    copies = {each.source.id for each in found if each.copy}
    duplicated = {gene.id for gene in genes if other.is_duplicated(gene)}
    assert len(duplicated & copies) > len(duplicated) / 2  # A contig may end in a copy.


def test_a_utr_ends_where_a_gap_begins():
    old, [gene] = synthetic_genome(1, 1, spacing=(250, 500))
    gene, letters = with_ends(gene), bytearray(old["chr"])
    start, end = gene.main.extent
    letters[start - 20 : start + 8] = letters[end - 8 : end + 20] = b"N" * 28
    [placement] = placed(old, [gene], {"new": bytes(letters)})
    assert placement.found.projections[0].isoform.extent == (start + 8, end - 8)


def in_tandem(count):
    """A genome with so many identical copies of a gene, between six others; and all the genes."""
    [(_, unit)], [gene] = (synthetic_genome(1, 1)[0].items()), synthetic_genome(1, 1)[1]
    flanks, others = synthetic_genome(2, 6)
    cut = others[3].span[0] - 50
    letters = flanks["chr"][:cut] + count * unit + flanks["chr"][cut:]

    def moved(gene, name, by):
        cds = tuple((a + by, b + by) for a, b in gene.main.cds)
        return replace(gene, id=name, transcripts=(Transcript(f"{name}.t", cds),))

    genes = [*others[:3], *(moved(gene, f"copy{n}", cut + n * len(unit)) for n in range(count))]
    return letters, genes + [moved(each, each.id, count * len(unit)) for each in others[3:]]


def counted(monkeypatch, module, name):
    """A list that grows with each call."""
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(name) or real(*given))
    return calls


@pytest.mark.parametrize("count", [5, 60])
@pytest.mark.parametrize("turned", [False, True])
def test_identical_copies_in_tandem_keep_their_order(monkeypatch, turned, count):
    letters, genes = in_tandem(count)
    alignments = counted(monkeypatch, candidates, "_of_bases")
    found = placed(
        {"chr": letters}, genes, {"new": reverse_complement(letters) if turned else letters}
    )
    spans = [tuple(len(letters) - x for x in g.span[::-1]) if turned else g.span for g in genes]
    assert [each.found.place.span for each in found] == spans
    assert len(alignments) < 20 * count


@pytest.mark.parametrize(("before", "after"), [(1, 40), (25, 40), (40, 25)])
def test_every_copy_of_an_array_that_has_changed_has_a_gene(before, after):
    (old, genes), (new, expected) = in_tandem(before), in_tandem(after)
    found = [each for each in placed({"chr": old}, genes, {"new": new}) if each.found]
    assert sorted(each.found.place.span for each in found) == [gene.span for gene in expected]
    assert sum(each.copy > 0 for each in found) == max(after - before, 0)


def test_genes_at_one_place_are_not_each_compared_with_all(monkeypatch):
    letters, genes = in_tandem(1)
    genes += [replace(genes[3], id=f"isoform{n}") for n in range(200)]
    comparisons = counted(monkeypatch, placing, "core_of")
    found = placed({"chr": letters}, genes, {"new": letters})
    assert [each.found.place.span for each in found] == [gene.span for gene in genes]
    assert len(comparisons) < 40 * len(genes)


def test_neighbours_choose_between_copies_but_do_not_overrule_likeness():
    def pair(old, new, likeness=1.0, seqid="b"):
        spans = ((2000 * n, 2000 * n + 900) for n in (old, new))
        return Pair(*map(Place, ("a", seqid), "++", spans), likeness)

    line = [pair(n, n) for n in (0, 1, 3, 4)]
    in_line, elsewhere = merits([*line, pair(2, 2, 0.99), pair(2, 7, 1, "c")])[-2:]
    assert in_line > elsewhere
    in_line, elsewhere = merits([*line, pair(2, 2, 0.8), pair(2, 7, 1, "c")])[-2:]
    assert in_line < elsewhere


def test_identity_counts_over_the_longer_protein():
    protein = "".join(np.random.default_rng(0).choice(list("ACDEFGHIKLMNPQRSTVWY"), 300))
    assert identity(protein, protein[:100] + protein[160:]) == pytest.approx(0.8)
    assert identity(protein[150:], protein) == pytest.approx(0.5)
    assert identity(protein, protein[::-1]) < 0.1
    assert identity("", protein) == 0


@pytest.fixture(scope="module")
def damaged(tmp_path_factory, default_model):
    """A genome in which each of some genes has met another fate, and what became of them."""
    old, genes = synthetic_genome(5, 60, codons=(150, 250), spacing=(250, 500))
    letters = bytearray(old["chr"])
    plus = [gene for gene in genes if gene.strand == "+" and len(gene.main.cds) > 1]
    names = "start", "stop", "donor", "gone", "decayed", "new", "sec", "rna"
    chosen = dict(zip(names, plus, strict=False))
    at = chosen["sec"].span[0] + 30
    letters[at : at + 3] = b"TGA"
    sec = replace(chosen["sec"].main, exceptions=(Recoded(((at, at + 3),), "Sec"),))
    rna = Transcript("rna.t", untranslated=chosen["rna"].main.cds)
    tags = {
        "gene": ["ABC1"],
        "Note": ["a;b"],
        "locus_tag": ["OLD_1"],
        "Dbxref": ["GenBank:X", "GO:1"],
    }
    changed = {
        chosen["sec"].id: replace(chosen["sec"], transcripts=(sec,)),
        chosen["rna"].id: replace(chosen["rna"], transcripts=(rna,), biotype="lnc_RNA"),
        chosen["start"].id: replace(with_ends(chosen["start"]), attributes=tags),
    }
    old = {"chr": bytes(letters)}
    start = chosen["start"].span[0]
    letters[start : start + 9] = b"CTGGCCATG"
    end = chosen["stop"].span[1]
    letters[end - 3 : end + 6] = b"CAAGCCTAA"
    donor = chosen["donor"].main.cds[0][1]
    letters[donor : donor + 8] = b"GACGTAAG"
    letters[slice(*chosen["gone"].span)] = b"N" * (chosen["gone"].span[1] - chosen["gone"].span[0])
    for left, right in chosen["decayed"].main.cds:
        for at in range(left + 10, right - 12, 45):
            letters[at : at + 11] = b"TAAATAAATAA"
    source = [changed.get(gene.id, gene) for gene in genes if gene is not chosen["new"]]
    folder, new = tmp_path_factory.mktemp("lift"), {"new": b"T" * 7 + bytes(letters)}
    fates, found = annotated(folder, old, source, new, default_model, locus_tag="NEW")
    return folder, {name: (gene, *fates.get(gene.id, ())) for name, gene in chosen.items()}, found


@pytest.mark.parametrize(
    ("name", "reason", "end", "by"),
    [("start", "start codon", 0, 6), ("stop", "stop codon", -1, 6), ("donor", "splice site", 1, 3)],
)
def test_a_site_that_has_moved_is_found(damaged, name, reason, end, by):
    old, row, new = damaged[1][name]
    ends = [at + 7 for exon in old.main.cds for at in exon]
    ends[end] += by
    assert (row["fate"], row["reason"]) == ("mended", reason)
    assert [at for exon in new.main.cds for at in exon] == ends
    assert new.attributes["lifted_from"] == [old.id]


def test_a_mended_gene_has_its_utrs_and_its_lasting_attributes(damaged):
    old, _, new = damaged[1]["start"]
    assert new.main.extent == (old.span[0] + 7 - 30, old.span[1] + 7 + 40)
    assert [len(each.exons) - len(each.cds) for each in new.transcripts] == [0, 1]
    tags = {tag: new.attributes[tag] for tag in ("gene", "Note", "Dbxref")}
    assert tags == {"gene": ["ABC1"], "Note": ["a;b"], "Dbxref": ["GO:1"]}
    assert new.attributes["locus_tag"][0].startswith("NEW_")


def test_the_lost_and_the_broken_are_told_apart(damaged):
    _, row, new = damaged[1]["gone"]
    assert (row["fate"], row["reason"], new) == ("lost", "nothing like it was found", None)
    _, row, new = damaged[1]["decayed"]
    assert (row["fate"], new.biotype) == ("broken", "pseudogene")
    assert "inner stop" in row["reason"]


def test_what_is_new_is_predicted_and_an_rna_stays_one(damaged):
    [old], found = damaged[1]["new"], damaged[2].values()
    [new] = [
        gene
        for gene in found
        if "lifted_from" not in gene.attributes and gene.span[0] == old.span[0] + 7
    ]
    assert new.main.cds[:2] == tuple((a + 7, b + 7) for a, b in old.main.cds[:2])
    old, row, new = damaged[1]["rna"]
    assert (row["fate"], new.biotype) == ("same", "lnc_RNA")
    assert new.main.exons == tuple((a + 7, b + 7) for a, b in old.main.cds)


def test_a_selenocysteine_moves_with_its_gene_and_all_is_valid(damaged):
    old, row, new = damaged[1]["sec"]
    at = old.span[0] + 37
    assert (row["fate"], new.main.exceptions) == ("same", (Recoded(((at, at + 3),), "Sec"),))
    assert marlow.validate(damaged[0] / "new/genome.fa", damaged[0] / "out/genes.gff3") == []


def test_a_relative_is_found_by_its_proteins(tmp_path, default_model):
    old, genes = synthetic_genome(6, 12, codons=(150, 250))
    letters, code, rng = bytearray(old["chr"]), genetic_code(1), np.random.default_rng(0)
    for gene in (gene for gene in genes if gene.strand == "+"):
        places = [at for exon in gene.main.cds for at in range(*exon)]
        bases = coding_sequence(old["chr"], "+", gene.main)
        for n in range(3, len(bases) - 3, 3):
            others = (bases[n : n + 2] + bytes([b]) for b in b"ACGT" if b != bases[n + 2])
            same = [c for c in others if code.translate(c) == code.translate(bases[n : n + 3])]
            letters[places[n + 2]] = same[rng.integers(len(same))][2] if same else bases[n + 2]
    fates, _ = annotated(tmp_path, old, genes, {"chr": bytes(letters)}, default_model)
    assert [shape(fates[gene.id][1]) for gene in genes] == list(map(shape, genes))


def test_frameshifts_in_excess_are_errors_that_genes_cross(tmp_path, default_model):
    old, genes = synthetic_genome(11, 24, codons=(150, 250))
    letters = bytearray(old["chr"])
    for n, gene in list(enumerate(genes))[::-2]:
        at = sum(gene.main.cds[0]) // 2
        letters[at : at + 1] = b"" if n % 4 == 1 else letters[at : at + 1] * 2
    fates, _ = annotated(tmp_path, old, genes, {"new": bytes(letters)}, default_model)
    for n, gene in enumerate(genes):
        row, new = fates[gene.id]
        assert new.main.breaks == ["frameshift"] * (n % 2)
        assert float(row["protein_identity"]) > 0.97
    assert "Polish the assembly" in (tmp_path / "out" / "report.html").read_text()
    changes = marlow.diff(tmp_path / "old" / "reference.gff3", tmp_path / "out")
    assert not any("splice_sites" in each.how for each in changes)


def test_the_report_doubts_a_source_that_is_unrelated(tmp_path, default_model):
    annotated(tmp_path, *synthetic_genome(12, 5), synthetic_genome(13, 5)[0], default_model)
    assert "the source is a near relative" in (tmp_path / "out" / "report.html").read_text()


def test_an_anticodon_moves_with_its_trna_unless_it_has_changed(tmp_path, default_model, caplog):
    old, genes = synthetic_genome(14, 4, spacing=(400, 500))
    letters, length = bytearray(old["chr"]), len(old["chr"])
    starts = [gene.span[1] + 100 for gene in genes[:2]]
    for n, at in enumerate(starts):
        letters[at + 33 : at + 36] = b"GAA"
        tags = {"product": ["tRNA-Phe"], "anticodon": [f"(pos:{at + 34}..{at + 36},aa:Phe)"]}
        rna = Transcript(f"r{n}.t", partial3=True, untranslated=((at, at + 72),), attributes=tags)
        genes.append(Gene(f"r{n}", "chr", "+", (rna,), biotype="tRNA"))
    old = {"chr": bytes(letters)}
    letters[starts[1] + 34] = ord("C")
    new = {"new": reverse_complement(bytes(letters))}
    fates, _ = annotated(tmp_path, old, genes, new, default_model, locus_tag="NEW")
    place = f"complement({length - starts[0] - 35}..{length - starts[0] - 33})"
    assert fates["r0"][1].main.attributes["anticodon"] == [f"(pos:{place},aa:Phe,seq:gaa)"]
    assert "anticodon" not in fates["r1"][1].main.attributes
    assert fates["r0"][1].main.partial3
    marlow.convert(
        tmp_path / "out/merged.gff3", tmp_path / "x.tbl", genome=tmp_path / "new/genome.fa"
    )
    assert "lifted_from" not in caplog.text


def test_a_bare_gene_keeps_its_id_and_a_description_is_not_hidden(tmp_path, default_model):
    old, genes = synthetic_genome(18, 3, spacing=(400, 500))
    genes[0] = replace(genes[0], attributes={"description": ["a kinase"]})
    source, at = write_genome(tmp_path, old, genes), genes[0].span[1]
    with source[1].open("a") as rows:
        rows.write(f"chr\t.\tpseudogene\t{at + 50}\t{at + 300}\t.\t+\t.\tID=bare\n")
    options = {"model": default_model, "skip": QUICK, "threads": 1, "locus_tag": "NEW"}
    marlow.annotate(source[0], tmp_path / "out", lift=source, ids_from=source[1], **options)
    assert "\tID=bare;" in (tmp_path / "out/merged.gff3").read_text()
    marlow.convert(tmp_path / "out/merged.gff3", tmp_path / "x.tbl", genome=source[0])
    assert "product\ta kinase" in (tmp_path / "x.tbl").read_text()


def test_an_rna_without_a_product_takes_that_of_the_one_found_in_its_place():
    def trna(start, **tags):
        rna = Transcript("t", untranslated=((start, start + 72),), attributes=tags)
        return Gene("g", "chr", "+", (rna,), biotype="tRNA", attributes={"lifted_from": ["x"]})

    carried = [trna(1), trna(0, product=["own"]), trna(50)]
    found = with_found_products(carried, [trna(0, product=["tRNA-Phe"], family=["tRNA"])])
    assert [g.main.attributes for g in found] == [
        {"product": ["tRNA-Phe"]},
        {"product": ["own"]},
        {},
    ]


def test_only_a_follower_keeps_what_was_seen_of_a_gene():
    old, [gene] = synthetic_genome(15, 1)
    source = Source(old, [replace(gene, attributes={"flags": ["retrocopy"]})], 1)
    [follower], [other] = (placements(source, old, 1, 1, novel) for novel in ({}, None))
    assert follower.source.attributes["flags"] == ["retrocopy"]
    assert "flags" not in other.source.attributes


@pytest.mark.parametrize("dead", [False, True])
def test_a_follower_has_probabilities_only_for_a_cds(default_model, dead):
    old, [gene] = synthetic_genome(15, 1)
    chances = (0.5,) * len(gene.main.cds)
    scored = replace(gene.main, probability=0.4, exon_probabilities=chances)
    gene = replace(gene, transcripts=(scored,))
    letters = bytearray(old[gene.seqid])
    if dead:
        gene, (start, _) = gene.as_pseudogene(), gene.span
        letters[start : start + 3] = b"GGG"
    genome = {gene.seqid: bytes(letters)}
    found = placements(Source(old, [gene], 1), genome, 1, 1, {})
    assembly = Assembly.of((Record(*each), "") for each in genome.items())
    [outcome] = carried(found, assembly, default_model, GenomeEvidence(), 1)
    new = with_probabilities(outcome).gene.main
    expected = (False, None, ()) if dead else (True, 0.4, chances)
    assert (bool(new.cds), new.probability, new.exon_probabilities) == expected


def test_an_edited_protein_holds_while_its_bases_do():
    old, [gene] = synthetic_genome(16, 1)
    genes = [replace(gene, transcripts=(replace(gene.main, exceptions=(Edited(protein="MK"),)),))]
    letters, at = bytearray(old["chr"]), sum(gene.main.cds[0]) // 2
    letters[letters.index(b"A", at)] = ord("C" if gene.strand == "+" else "G")  # Never a stop.
    found = (placed(old, genes, new)[0].found for new in (old, {"chr": bytes(letters)}))
    assert [each.projections[0].isoform.exceptions[0].protein for each in found] == ["MK", ""]


def test_an_organelles_genes_have_no_copies_in_the_nucleus():
    old, genes = synthetic_genome(17, 2)
    found = placed(old, genes, {"a": old["chr"], "b": old["chr"]})
    home = found[0].found.place.seqid
    assert [each.copy for each in found] == [0, 1, 0, 1]
    assert without_nuclear_copies(found, {home}) == found[::2]
    assert without_nuclear_copies(found, {"a", "b"}) == without_nuclear_copies(found, ()) == found


def test_a_kept_gene_displaces_a_carried_one(tmp_path, default_model):
    old, genes = synthetic_genome(7, 8)
    Annotation([replace(genes[2], id="mine")]).write(tmp_path / "kept.gff3")
    fates, found = annotated(tmp_path, old, genes, old, default_model, keep=tmp_path / "kept.gff3")
    assert fates[genes[2].id][0]["reason"].startswith("a kept gene has its place")
    assert sorted(map(shape, found.values()), key=str) == sorted(map(shape, genes), key=str)


@pytest.mark.parametrize("enough", [60, 500])
def test_carried_genes_are_learned_from_and_returned(tmp_path, monkeypatch, enough):
    monkeypatch.setattr("marlow_plugins.steps.models.KNOWN_GENES", enough)
    old, genes = synthetic_genome(8, 70)
    found = marlow.annotate(old, lift=write_genome(tmp_path, old, genes), skip=QUICK, threads=1)
    assert list(map(shape, found)) == list(map(shape, genes))
    assert found.report.self_trained


def test_only_the_gene_itself_keeps_its_entry_in_a_database():
    tags = {"Dbxref": ["GeneID:1", "InterPro:IPR1"], "Name": ["T_1"], "locus_tag": ["T_1"]}
    gene = Gene(
        "g", "chr", "+", (Transcript("rna-X1", attributes={"Name": ["X1"]}),), attributes=tags
    )
    own, other = (with_lasting_tags(gene, is_itself=each) for each in (True, False))
    assert own.attributes == {"Dbxref": ["GeneID:1", "InterPro:IPR1"], "lifted_from": ["g"]}
    assert other.attributes["Dbxref"] == ["InterPro:IPR1"]
    assert own.main.attributes == {"lifted_from": ["rna-X1"]}


def test_genes_of_another_assembly_than_their_genome_are_refused(tmp_path, default_model):
    (old, _), (_, genes) = synthetic_genome(9, 30), synthetic_genome(10, 20)
    with pytest.raises(MarlowError, match="are they of another assembly than"):
        annotated(tmp_path, old, genes, old, default_model)
    assert not (tmp_path / "out" / "genes.gff3").exists()


@pytest.mark.parametrize(
    ("options", "cut", "copies"),
    [({}, True, 0), ({"min_lift_coverage": 0.9, "max_copy_difference": 0.2}, False, 1)],
)
def test_the_step_s_options_choose_parts_and_copies(tmp_path, default_model, options, cut, copies):
    old, genes = synthetic_genome(0, 6, spacing=(250, 500))
    (start, end), last = genes[0].span, genes[-1]
    copy = np.frombuffer(old["chr"][max(start - 100, 0) : end + 100], np.uint8).copy()
    copy[::30], copy[1::30] = copy[1::30].copy(), copy[::30].copy()
    copy[2::30] = ord("C")
    bases = [at for exon in last.main.cds for at in range(*exon)]
    new = {"chr": old["chr"][: bases[len(bases) * 2 // 3]], "copy": copy.tobytes()}
    source = Source(old, genes, 1)
    limits = {key.replace("lift_", ""): value for key, value in options.items()}
    assert sum(each.copy for each in placements(source, new, 1, 1, **limits)) == copies
    fates, _ = annotated(tmp_path, old, genes, new, default_model, **options)
    assert (fates[last.id][0]["fate"] != "lost") == cut
