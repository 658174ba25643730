"""Hits as genes, with Sequence Ontology types and the products that NCBI expects."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.data.genetic_code import genetic_code
from marlow.data.intervals import Axis
from marlow.data.searched import Stretches
from marlow.data.sequences import reverse_complement
from marlow.progress import silently
from marlow.rna.homology.families import Family, for_organelle
from marlow.rna.homology.hits import LONGEST_INSERT, Hit
from marlow.rna.homology.searching import search
from marlow.rna.homology.trnas import anticodon_arm

#: A nuclear tRNA with fewer bits is a pseudogene. One with an intron pays for that, and is spared.
_WORKING_TRNA = 40.0
#: A mammal has thousands of dead copies of these, and a plant has scraps of its organelles' rRNAs.
#: A copy with under this share of the bits of the genome's best is taken for one.
_OFTEN_DEAD, _INTACT = ("snRNA", "SRP_RNA", "Y_RNA", "vault_RNA", "rRNA", "U3"), 0.75
#: An rRNA that covers less of its model is a fragment. OatkDB's profiles run past the RNAs' ends.
_WHOLE, _WHOLE_IN_OATKDB = 0.8, 0.7
#: A CDS with so many bases on an rRNA is false.
_SHARED = 30
_RRNAS = {
    "5S_rRNA": "5S",
    "5_8S_rRNA": "5.8S",
    "SSU_rRNA_eukarya": "18S",
    "LSU_rRNA_eukarya": "28S",
    "SSU_rRNA_bacteria": "16S",
    "LSU_rRNA_bacteria": "23S",
}


def find_rna_genes(
    genome: Mapping[str, bytes],
    families: Sequence[Family],
    table: int = 1,
    organelles: Mapping[str, int] | None = None,
    threads: int | None = None,
    circles: Collection[str] = (),
    within: Stretches | None = None,
) -> list[Gene]:
    """In the order of the genome. `organelles` gives those sequences' own genetic codes.

    An RNA across the origin of one of the `circles` ends past its end. With `within`, only those
    stretches and their flanks are searched.
    """
    genes, counts, organelles = [], Counter[str](), organelles or {}
    lengths = {name: len(genome[name]) for name in genome if name in circles}
    genome = {
        **genome,
        **{name: genome[name] + genome[name][: 2 * LONGEST_INSERT] for name in lengths},
    }
    nuclear = {name: each for name, each in genome.items() if name not in organelles}
    hits = search(nuclear, families, threads, within=within)
    best = {hit.family.name: hit.score for hit in sorted(hits, key=lambda hit: hit.score)}
    for code in set(organelles.values()):
        some = {name: genome[name] for name in organelles if organelles[name] == code}
        with silently():
            hits += search(
                some, for_organelle(families, code), threads, organelles=True, within=within
            )
    for name, length in lengths.items():
        over = max(
            (x.end - length for x in hits if x.seqid == name and x.start < length), default=0
        )
        hits = [
            x for x in hits if x.seqid != name or (x.start < length and x.start + x.end > 2 * over)
        ]
    ranks = {name: rank for rank, name in enumerate(genome)}
    for hit in sorted(hits, key=lambda hit: ranks[hit.seqid]):
        counts[hit.seqid] += 1
        gene = _gene(hit, f"{hit.seqid}.r{counts[hit.seqid]}", hit.seqid in organelles)
        if gene.biotype == "tRNA":
            code = organelles.get(hit.seqid, table)
            gene = _as_trna(gene, hit, genome[hit.seqid], code, hit.seqid in organelles)
        elif hit.seqid not in organelles and _is_decayed(hit, best[hit.family.name]):
            gene = _as_pseudogene(gene)
        genes.append(gene)
    return genes


def on_rrnas(genes: Sequence[Gene], rnas: Iterable[Gene]) -> set[str]:
    """The IDs of the genes that code from an rRNA, on either strand."""
    rrnas, axis = list(filter(_bars_genes, rnas)), Axis()
    cover = axis.lay([rna.seqid for rna in rrnas], [[rna.extent] for rna in rrnas])[0].merged()
    pieces = [[piece for each in gene.transcripts for piece in each.cds] for gene in genes]
    coding, owners = axis.lay([gene.seqid for gene in genes], pieces)
    return {genes[n].id for n in owners[cover.bases_in(coding) >= _SHARED]}


def _bars_genes(rna: Gene) -> bool:
    """A scrap of an rRNA codes no more than the whole. But a dead 5S may lie in any gene."""
    is_scrap = rna.main.type == "pseudogenic_rRNA"
    return rna.biotype == "rRNA" or (is_scrap and "5S_rRNA" not in rna.attributes.get("Name", ()))


def _gene(hit: Hit, name: str, in_organelle: bool) -> Gene:
    family = hit.family
    product = (
        f"{_RRNAS[family.name]} ribosomal RNA" if family.name in _RRNAS else family.description
    )
    if in_organelle and family.name.startswith(("SSU_rRNA", "LSU_rRNA")):
        product = f"{'small' if family.name[0] == 'S' else 'large'} subunit ribosomal RNA"
    tags = {"product": [product], "family": [family.name], "bit_score": [f"{hit.score:.1f}"]}
    if family.accession.startswith("RF"):
        tags["Dbxref"] = [f"RFAM:{family.accession}"]
    whole = _WHOLE_IN_OATKDB if "_mito_" in family.name else _WHOLE
    is_fragment = family.type == "rRNA" and sum(hit.missing) > (1 - whole) * family.columns
    five, three = hit.cut  # NCBI rejects an RNA that is open away from a gap or an end.
    notes = ["only part of the RNA was found"] * is_fragment
    if hit.inserted:
        notes.append(f"has {hit.inserted} inserted bases: introns or expansion segments")
    tags |= {"Note": notes} if notes else {}
    transcript = Transcript(
        f"{name}.t1", (), 0, five, three, untranslated=hit.exons, attributes=tags
    )
    named = {"Name": [family.name]}
    return Gene(name, hit.seqid, hit.strand, (transcript,), biotype=family.type, attributes=named)


def _is_decayed(hit: Hit, best: float) -> bool:
    is_prone = hit.family.type in _OFTEN_DEAD or hit.family.name in _OFTEN_DEAD
    return is_prone and not any(hit.cut) and hit.score < _INTACT * best


def _as_pseudogene(gene: Gene) -> Gene:
    kind = gene.biotype if gene.biotype in ("tRNA", "rRNA") else "transcript"
    transcript = replace(gene.main, type=f"pseudogenic_{kind}")
    return replace(gene, transcripts=(transcript,), biotype="pseudogene", flaw="pseudogene")


def _as_trna(gene: Gene, hit: Hit, letters: bytes, table: int, in_organelle: bool) -> Gene:
    from Bio.SeqUtils import seq3

    def placed(start: int, end: int) -> Interval:
        if hit.strand == "+":
            return hit.start + start, hit.start + end
        return hit.end - end, hit.end - start

    bases = letters[hit.start : hit.end].upper().replace(b"U", b"T")
    bases = bases if hit.strand == "+" else reverse_complement(bases)
    arm = anticodon_arm(hit, bases.decode(), spliced=not in_organelle)
    transcript, name = gene.main, "tRNA-Xxx"
    tags = {**transcript.attributes, "product": [name]}
    if arm:
        anticodon = bases[arm.anticodon : arm.anticodon + 3]
        letter = genetic_code(table).translate(reverse_complement(anticodon))
        residue = (
            "Sec" if hit.family.name == "tRNA-Sec" else "Xxx" if letter in "*X" else seq3(letter)
        )
        start, end = placed(arm.anticodon, arm.anticodon + 3)
        place = f"{start + 1}..{end}" if hit.strand == "+" else f"complement({start + 1}..{end})"
        stated = (
            f"(pos:{place},aa:{residue.replace('Xxx', 'OTHER')},seq:{anticodon.lower().decode()})"
        )
        tags |= {"product": [f"tRNA-{residue}"], "anticodon": [stated]}
        name = f"tRNA-{residue}-{anticodon.decode()}"
        if arm.intron:
            left, right = placed(*arm.intron)
            transcript = replace(transcript, untranslated=((hit.start, left), (right, hit.end)))
    works = in_organelle or any(hit.cut) or (arm and (arm.intron or hit.score >= _WORKING_TRNA))
    transcript = replace(transcript, attributes=tags)
    gene = replace(gene, transcripts=(transcript,), attributes={"Name": [name]})
    return gene if works else _as_pseudogene(gene)
