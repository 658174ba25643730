"""Genes as the features and qualifiers that GenBank, EMBL and the feature table share."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from marlow.data.annotation import Gene, Transcript, along, joined, part_of
from marlow.data.cds_exceptions import (
    SLIPPAGE,
    TRANS_SPLICING,
    Frameshift,
    Piece,
    Recoded,
    TransSpliced,
)
from marlow.data.genetic_code import genetic_code
from marlow.formats.annotation.bare_genes import NO_TRANSCRIPT
from marlow.formats.annotation.exception_tags import (
    causes_of,
    codon_path,
    is_edited,
    is_pseudo,
    text_of,
)
from marlow.formats.annotation.gene_files import translation
from marlow.formats.annotation.insdc.entries import Entry, counted
from marlow.formats.annotation.insdc.qualifiers import Qualifiers, qualifiers_of
from marlow.formats.annotation.insdc.rnas import rna_feature
from marlow.formats.annotation.insdc_words import (
    ARTIFICIAL,
    EXCEPTIONS,
    ID_NOTE,
    OTHER_PROTEIN,
    as_ascii,
    location,
)

_UNNAMED = "hypothetical protein"
_FLAGS = ("pseudo", "ribosomal_slippage", "trans_splicing")

log = logging.getLogger(__name__)


class Feature(NamedTuple):
    key: str
    #: All within the sequence.
    path: list[Piece]
    qualifiers: Qualifiers
    partial5: bool = False
    partial3: bool = False


class Features:
    """Those of one file. A `flat` one has translations, and notes that keep IDs.

    A table has IDs for every product, and only the translations that the genome does not spell.
    """

    def __init__(self, *, flat: bool) -> None:
        self._flat, self._left_out, self._ids = flat, Counter[str](), set[tuple[str, str]]()

    def warn(self) -> None:
        """Name all that the genes stated and their features lack."""
        if self._left_out:
            log.warning("Left out, as INSDC has no place for it: %s", counted(self._left_out))

    def of(self, gene: Gene, entry: Entry) -> Iterator[Feature]:
        """A gene of the entry, then each isoform's RNA and CDS."""
        own, isoforms, lost = qualifiers_of(gene)
        self._left_out.update(lost)
        tag, strand = text_of(gene.attributes, "locus_tag"), gene.strand
        own = [pair for pair in own if pair != ("gene", tag)]
        names = [pair for pair in own if pair[0] == "gene" and self._flat] + [("locus_tag", tag)]
        pseudo = [pair for pair in own if pair[0] == "pseudogene"] or [("pseudo", "")]
        own = [pair for pair in own if pair[0] != "pseudogene"]

        def feature(
            key: str, path: list[Piece], of: Sequence[Transcript], more: Qualifiers
        ) -> Feature:
            is_trans = len(path) > 1 and any(e.pieces for t in of for e in t.excepted(TransSpliced))
            name = quote(gene.id if key == "gene" else of[0].id, safe=":|()")
            more = [*names, *pseudo * all(is_pseudo(gene, t) for t in of), *more]
            more += [("trans_splicing", "")] * is_trans
            more += [("note", ID_NOTE + name)] * self._flat
            written = dict.fromkeys(
                _as_written(*pair, self._flat or key == "gene") for pair in more
            )
            kept = [pair for pair in written if pair[1] or pair[0] in _FLAGS]
            return Feature(key, entry.within(path), kept, *_open_ends(path, of, strand))

        if gene.main.type == NO_TRANSCRIPT:
            own += [("note" if key == "product" else key, text) for key, text in isoforms.pop()]
        yield feature("gene", _gene_path(gene), gene.transcripts, own)
        for number, (each, stated) in enumerate(zip(gene.transcripts, isoforms, strict=False), 1):
            product, path = dict(stated).get("product", ""), each.path(strand)
            more = [pair for pair in stated if pair[0] != "product"]
            if not each.cds:
                key, of_rna = rna_feature(gene, each, product, entry)
                yield feature(key, path, [each], of_rna + more)
                continue
            is_dead = is_pseudo(gene, each)
            protein = "" if is_dead else _protein(gene, each, entry)
            trans = each.excepted(TransSpliced)
            if trans and not (trans[0].pieces and (protein or is_dead)):
                log.warning(
                    "The CDS of '%s' is a misc_feature, for want of its pieces in order", each.id
                )
                note = "note", f"{product or 'coding region'}; {trans[0].cause}"
                yield feature("misc_feature", path, [Transcript(each.id, each.cds)], [note, *more])
                continue
            named = [("note", product) if is_dead else ("product", product or _UNNAMED)]
            ids = [] if is_dead else self._product_ids(tag, number, each)
            of_mrna, of_cds = (ids[:1], ids[1:]) if self._flat else (ids, ids)
            # Its location steps over the assembly's errors too.
            errors = [e.cause for e in each.excepted(Frameshift) if e.cause in ARTIFICIAL]
            of_mrna = [*named, *of_mrna, *_excepted(errors, self._flat)]
            yield feature("mRNA", _mrna_path(each, strand), [each], of_mrna)
            more = [*named, *of_cds, *_coding(gene, each, entry, self._flat), *more]
            more += [("translation", protein)] * (self._flat or is_edited(each))
            yield feature("CDS", path, [each], more)

    def _product_ids(self, tag: str, number: int, transcript: Transcript) -> Qualifiers:
        """NCBI pairs an mRNA with its CDS by these. The prefix serves as the submitter's name."""
        ids = []
        for kind in ("transcript_id", "protein_id"):
            name = text_of(transcript.attributes, kind)
            if (kind, name) in self._ids:  # All the copies that were lifted from one gene have it.
                name = ""
            self._ids.add((kind, name))
            if not self._flat and "|" not in name:
                name = f"gnl|{tag.partition('_')[0]}|{name or f'{tag}.{kind[0]}{number}'}"
            ids.append((kind, name))
        return ids


def _gene_path(gene: Gene) -> list[Piece]:
    """One span, unless trans-splicing gathers it from several places."""
    if not any(e.pieces for each in gene.transcripts for e in each.excepted(TransSpliced)):
        return along([gene.extent], gene.strand)
    paths = [each.exon_path(gene.strand) for each in gene.transcripts]
    if len(paths) == 1:
        return paths[0]
    pieces = [piece for path in paths for piece in path]
    strands = {sign: [p for p in pieces if p[2] == sign] for sign in {p[2]: 0 for p in pieces}}
    return [(min(own)[0], max(p[1] for p in own), sign) for sign, own in strands.items()]


def _mrna_path(isoform: Transcript, strand: str) -> list[Piece]:
    """It has the frameshifts of its CDS, unless the ribosome makes those."""
    if not isoform.is_in_line(strand) or SLIPPAGE in causes_of(isoform):
        return isoform.exon_path(strand)
    # tbl2asn does not find a CDS in a longer mRNA whose pieces overlap.
    utrs = isoform.untranslated
    return along(joined(isoform.cds + utrs) if utrs else isoform.cds, strand)


@lru_cache(1000)  # The features of a gene repeat most of theirs.
def _as_written(tag: str, value: str, as_xref: bool) -> tuple[str, str]:
    """The formats cannot hold tabs or line ends, and NCBI makes double quotes single."""
    value = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", as_ascii(value)).replace('"', "'").split())
    if tag.startswith("go_") and as_xref:  # Only the products in NCBI's table have these.
        return "db_xref", "GO:" + re.findall(r"\|(?:GO:)?(\d{7})\|", value, re.I)[0]
    return tag, value


def _open_ends(path: list[Piece], isoforms: Sequence[Transcript], strand: str) -> tuple[bool, bool]:
    """Whether a CDS or an RNA is open where this path begins, and where it ends."""
    own = [(each, *_ends(each.path(strand))) for each in isoforms if each.partial5 or each.partial3]
    first, last = _ends(path)
    five = any(each.partial5 and at == first for each, at, _ in own)
    return five, any(each.partial3 and at == last for each, _, at in own)


def _ends(path: list[Piece]) -> tuple[int, int]:
    (a, b, first), (c, d, last) = path[0], path[-1]
    return b if first == "-" else a, c if last == "-" else d


def _coding(gene: Gene, each: Transcript, entry: Entry, flat: bool) -> Iterator[tuple[str, str]]:
    yield "codon_start", str(each.phase + 1)
    yield "transl_table", str(gene.genetic_code) * (gene.genetic_code != 1)
    for recoded in each.excepted(Recoded):
        place = location(entry.within(codon_path(recoded, each, gene.strand)))
        yield "transl_except", f"(pos:{place},aa:{recoded.residue})"
    yield from _excepted(causes_of(each), flat)


def _excepted(causes: list[str], flat: bool) -> Iterator[tuple[str, str]]:
    for cause in causes:
        if cause == SLIPPAGE:
            yield "ribosomal_slippage", ""
        elif flat and cause in ARTIFICIAL:
            yield "artificial_location", cause
        elif cause != TRANS_SPLICING:  # Which its feature says if it has several pieces.
            yield "exception" if cause in (OTHER_PROTEIN if flat else EXCEPTIONS) else "note", cause


def _protein(gene: Gene, each: Transcript, entry: Entry) -> str:
    """As the databases reckon it. Empty if it has a stop that nothing explains."""
    table = gene.genetic_code or 1
    residues = translation(entry.letters, gene.strand, each, table)
    if is_edited(each):
        # Such a CDS must have one. Unless it was stated, the genome's is the nearest.
        return (residues if each.partial5 else "M" + residues[1:]).replace("*", "X")
    if each.partial3 and (each.coding_bases - each.phase) % 3 == 2:
        cut = part_of(each.path(gene.strand), each.coding_bases - 2, each.coding_bases)
        residues += genetic_code(table).translate(entry.bases(cut) + b"N").strip("X")
    return "" if "*" in residues else residues
