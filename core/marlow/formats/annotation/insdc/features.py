"""Genes as the features and qualifiers that GenBank, EMBL and the feature table share."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote

from marlow.data.annotation import Attributes, Gene, Interval, Transcript
from marlow.data.genetic_code import genetic_code
from marlow.formats.annotation.bare_genes import NO_TRANSCRIPT
from marlow.formats.annotation.gene_files import translation
from marlow.formats.annotation.insdc.entries import Entry, Qualifiers, editing, obstacle, text_of
from marlow.formats.annotation.insdc.rnas import rna_feature
from marlow.formats.annotation.insdc.vocabulary import (
    ARTIFICIAL,
    ID_NOTE,
    PSEUDOGENES,
    as_ascii,
    placed,
)

#: Qualifiers that stay with the gene or the transcript that has them; that go to the gene; and
#: that go to the RNA or the protein.
_IN_PLACE = ("standard_name", "inference", "experiment", "db_xref", "note")
_OF_GENE = ("gene_synonym", "old_locus_tag")
_OF_PRODUCT = ("function", "go_function", "go_process", "go_component")
_UNNAMED = "hypothetical protein"
_FLAGS = ("pseudo", "ribosomal_slippage")

log = logging.getLogger(__name__)


class Feature(NamedTuple):
    key: str
    #: From 5' to 3', all within the sequence.
    pieces: list[Interval]
    strand: str
    #: One with an empty value is a flag.
    qualifiers: Qualifiers
    partial5: bool = False
    partial3: bool = False


def gene_features(gene: Gene, entry: Entry, *, flat: bool) -> Iterator[Feature]:
    """A gene of the entry, then each isoform's RNA and CDS.

    A `flat` file has translations, and notes that keep IDs. A table has IDs for every product,
    and only the translations that the genome does not spell.
    """
    gene = replace(gene, strand="+") if gene.strand == "." else gene
    tag = text_of(gene.attributes, "locus_tag")
    everywhere = gene.attributes, *(each.attributes for each in gene.transcripts)
    symbols = list(dict.fromkeys(name for _, name in _copied(["gene"], *everywhere) if name != tag))
    names = [("gene", symbol) for symbol in symbols[:1]] + [("locus_tag", tag)]

    def feature(
        key: str, spans: Sequence[Interval], of: Sequence[Transcript], name: str, more: Qualifiers
    ) -> Feature:
        own = [*(names if flat or key == "gene" else names[-1:]), *_pseudo(gene, of), *more]
        own += [("note", ID_NOTE + quote(name, safe=":|()"))] * flat
        qualifiers = dict.fromkeys(_as_written(*pair, key, flat) for pair in own)
        kept = [(tag, value) for tag, value in qualifiers if value or tag in _FLAGS]
        pieces = entry.pieces(spans)[:: -1 if gene.strand == "-" else 1]
        return Feature(key, pieces, gene.strand, kept, *_open_ends(spans, of, gene.strand))

    more = [("gene_synonym", symbol) for symbol in symbols] + _copied(_OF_GENE, *everywhere)
    more = [pair for pair in more if pair[1] not in symbols[:1]]
    products = {text_of(each.attributes, "product") for each in gene.transcripts}
    if products.isdisjoint(["", described := text_of(gene.attributes, "product")]):
        more.append(("note", described))
    if gene.main.type == NO_TRANSCRIPT:
        more += [("note", described), *_copied(_OF_PRODUCT, gene.attributes)]
    more += _copied(_IN_PLACE, gene.attributes)
    yield feature("gene", [gene.extent], gene.transcripts, gene.id, more)
    for number, each in enumerate(gene.transcripts, 1):
        product = text_of(each.attributes, "product") or text_of(gene.attributes, "product")
        more = _copied(_OF_PRODUCT, each.attributes, gene.attributes)
        more += _copied(_IN_PLACE, each.attributes)
        is_pseudo = bool(_pseudo(gene, [each]))
        if each.type == NO_TRANSCRIPT:
            continue
        if not each.cds:
            key, own = rna_feature(gene, each, product, entry)
            yield feature(key, each.exons, [each], each.id, own + more)
        elif why := obstacle(gene, each):
            note = f"{product or 'coding region'}; {why}"
            log.warning("The CDS of '%s' is written as a misc_feature: %s", each.id, why)
            yield feature("misc_feature", each.cds, [], each.id, [("note", note), *more])
        else:
            named = [("note", product) if is_pseudo else ("product", product or _UNNAMED)]
            ids = [] if is_pseudo else _product_ids(tag, number, each, flat)
            of_mrna = [pair for pair in ids if not flat or pair[0] == "transcript_id"]
            yield feature("mRNA", each.exons, [each], each.id, named + of_mrna)
            named += [pair for pair in ids if not flat or pair[0] == "protein_id"]
            enzymes = _copied(["EC_number"], each.attributes)
            more = [*named, *_coding(gene, each, entry, flat), *enzymes, *more]
            if (flat or editing(each)) and not is_pseudo:
                more.append(("translation", _protein(gene, each, entry)))
            yield feature("CDS", each.cds, [each], each.id, more)


def _as_written(tag: str, value: str, key: str, flat: bool) -> tuple[str, str]:
    """The formats cannot hold tabs or line ends, and NCBI makes double quotes single."""
    value = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", as_ascii(value)).replace('"', "'").split())
    if tag.startswith("go_") and (flat or key == "gene"):  # Only NCBI's products have these.
        return "db_xref", "GO:" + re.findall(r"\|(?:GO:)?(\d{7})\|", value, re.I)[0]
    return tag, value


def _copied(tags: Sequence[str], *holders: Attributes) -> Qualifiers:
    return [(tag, value) for tag in tags for each in holders for value in each.get(tag, ())]


def _pseudo(gene: Gene, isoforms: Sequence[Transcript]) -> Qualifiers:
    is_broken = bool(isoforms) and all("pseudo" in each.attributes for each in isoforms)
    if "pseudogene" not in (gene.flaw, gene.biotype):
        return [("pseudo", ""), ("note", "has a stop codon in its reading frame")] * is_broken
    kind = text_of(gene.attributes, "pseudogene")
    return [("pseudogene", kind) if kind in PSEUDOGENES else ("pseudo", "")]


def _open_ends(
    spans: Sequence[Interval], isoforms: Sequence[Transcript], strand: str
) -> tuple[bool, bool]:
    """Whether a CDS or an RNA is open where these spans begin, 5', and where they end."""
    step = -1 if strand == "-" else 1
    five, three = (spans[0][0], spans[-1][1])[::step]
    ends = [(t, (own[0][0], own[-1][1])[::step]) for t in isoforms for own in [t.cds or t.exons]]
    return (
        any(each.partial5 and at[0] == five for each, at in ends),
        any(each.partial3 and at[1] == three for each, at in ends),
    )


def _product_ids(tag: str, number: int, transcript: Transcript, flat: bool) -> Qualifiers:
    """NCBI pairs an mRNA with its CDS by these. The prefix serves as the submitter's name."""
    ids = []
    for kind in ("transcript_id", "protein_id"):
        name = text_of(transcript.attributes, kind)
        if not flat and "|" not in name:
            name = f"gnl|{tag.partition('_')[0]}|{name or f'{tag}.{kind[0]}{number}'}"
        ids.append((kind, name))
    return ids


def _coding(gene: Gene, each: Transcript, entry: Entry, flat: bool) -> Iterator[tuple[str, str]]:
    yield "codon_start", str(each.phase + 1)
    yield "transl_table", str(gene.genetic_code) * (gene.genetic_code != 1)
    for spans, residue in placed(text_of(each.attributes, "transl_except")):
        if residue:
            yield "transl_except", f"(pos:{entry.location(spans, gene.strand)},aa:{residue})"
    reasons = each.attributes.get("exception", ())
    if "ribosomal slippage" in reasons or "ribosomal_slippage" in each.attributes:
        yield "ribosomal_slippage", ""
    for why in (why for why in reasons if why != "ribosomal slippage"):
        of_flat = "artificial_location" if why in ARTIFICIAL else "note"
        yield "exception" if not flat or why == editing(each) else of_flat, why


def _protein(gene: Gene, each: Transcript, entry: Entry) -> str:
    """As the databases reckon it. Empty if it has a stop that nothing explains."""
    table = gene.genetic_code or 1
    residues = translation(entry.letters, gene.strand, each, table)
    if editing(each):
        # Such a CDS must have one. Unless it was stated, the genome's is the nearest.
        return (residues if each.partial5 else "M" + residues[1:]).replace("*", "X")
    if each.partial3 and (each.coding_bases - each.phase) % 3 == 2:
        cut = each.stretch(gene.strand, each.coding_bases - 2, each.coding_bases)
        residues += genetic_code(table).translate(entry.bases(cut, gene.strand) + b"N").strip("X")
    return "" if "*" in residues else residues
