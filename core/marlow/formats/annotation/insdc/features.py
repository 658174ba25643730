"""Genes as the features and qualifiers that GenBank, EMBL and the feature table share."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

from marlow.data.annotation import Attributes, Gene, Interval, Transcript, rna_class
from marlow.data.genetic_code import coding_sequence
from marlow.formats.annotation.bare_genes import NO_TRANSCRIPT
from marlow.formats.annotation.gene_files import translation
from marlow.formats.annotation.gff3_output import values_of
from marlow.formats.annotation.insdc.entries import Entry, text_of
from marlow.formats.annotation.insdc.vocabulary import ID_NOTE, NCRNA_CLASSES, PSEUDOGENES

#: A qualifier with an empty value is a flag.
Qualifiers: TypeAlias = list[tuple[str, str]]

#: The record keeps neither the order of such a gene's pieces, nor those that lie elsewhere.
_UNWRITABLE = ("trans-spliced", "continues on another sequence")
_FLAGS = {"ribosomal slippage": "ribosomal_slippage"}
#: Qualifiers, and the attributes that they come from, with a value each.
_COPIED = {"db_xref": ("Dbxref", "dbxref", "db_xref"), "note": ("Note", "note")}
_OF_GENE = {"gene_synonym": ("gene_synonym",), "old_locus_tag": ("old_locus_tag",), **_COPIED}
_OF_PRODUCT = {tag: (tag,) for tag in ("function", "inference", "experiment")} | _COPIED
_OF_PROTEIN = {"EC_number": ("EC_number", "ec_number"), **_OF_PRODUCT}
#: NCBI adds these cross-references itself, and rejects them in a submission.
_REFSEQ_ONLY = re.compile(r"(genbank|gi|refseq|ccds|cgnc|hprd):", re.IGNORECASE)
_PLACED = re.compile(r"\(pos:([a-z(]*\d+(?:[.,]+\d+)*)\)*(?:,\s*aa:\s*(\w+))?")

log = logging.getLogger(__name__)


class Feature(NamedTuple):
    key: str
    #: From 5' to 3', all within the sequence.
    pieces: list[Interval]
    strand: str
    qualifiers: Qualifiers
    partial5: bool = False
    partial3: bool = False


def gene_features(gene: Gene, entry: Entry, *, flat: bool) -> Iterator[Feature]:
    """A gene of the entry, then each isoform's RNA and CDS.

    A `flat` file has translations, and notes that keep IDs. A table has IDs for every product.
    """
    gene = replace(gene, strand="+") if gene.strand == "." else gene
    tag = text_of(gene.attributes, "locus_tag")
    everywhere = gene.attributes, gene.transcripts[0].attributes
    symbols = (text_of(each, name) for each in everywhere for name in ("gene", "gene_name"))
    symbol = next(filter(None, symbols), "")
    names = [("gene", symbol)] * (symbol not in ("", tag)) + [("locus_tag", tag)]
    pseudo = _pseudo(gene)

    def feature(
        key: str, spans: Sequence[Interval], of: Sequence[Transcript], name: str, more: Qualifiers
    ) -> Feature:
        own = names if flat or key == "gene" else names[-1:]
        note = [("note", ID_NOTE + quote(name, safe=":|()"))] if flat else []
        qualifiers = [(tag, _plain(value)) for tag, value in (*own, *pseudo, *more, *note)]
        pieces = _on_the_circle(spans, gene.strand, len(entry.letters))
        return Feature(key, pieces, gene.strand, qualifiers, *_open_ends(spans, of, gene.strand))

    yield feature(
        "gene", [gene.extent], gene.transcripts, gene.id, _copied(gene.attributes, _OF_GENE)
    )
    for number, each in enumerate(gene.transcripts, 1):
        if each.type == NO_TRANSCRIPT:
            continue
        product = text_of(each.attributes, "product") or text_of(gene.attributes, "product")
        if not each.cds:
            key, more = _rna(gene, each, product, entry)
            yield feature(key, each.exons, [each], each.id, more)
        elif gene.flaw in _UNWRITABLE:
            log.warning("The CDS of '%s' is written as a misc_feature: %s", each.id, gene.flaw)
            note = f"{product or 'coding region'}; {gene.flaw}"
            yield feature("misc_feature", each.cds, [], each.id, [("note", note)])
        else:
            named = [("product", product or "hypothetical protein")]
            ids = [] if pseudo else _product_ids(tag, number, each, flat)
            if pseudo:
                named = [("note", product)] * bool(product)
            of_mrna = [pair for pair in ids if not flat or pair[0] == "transcript_id"]
            yield feature("mRNA", each.exons, [each], each.id, named + of_mrna)
            more = named + [pair for pair in ids if not flat or pair[0] == "protein_id"]
            more += _coding(gene, each, entry, translated=flat and not pseudo)
            yield feature("CDS", each.cds, [each], each.id, more)


def _plain(text: str) -> str:
    """The formats cannot hold tabs or line ends, and NCBI makes double quotes single."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).replace('"', "'").split())


def _copied(attributes: Attributes, sources: dict[str, tuple[str, ...]]) -> Qualifiers:
    return [
        (qualifier, value)
        for qualifier, tags in sources.items()
        for tag in tags
        for value in values_of(attributes.get(tag, ()))
        if value.strip() and not (qualifier == "db_xref" and _REFSEQ_ONLY.match(value))
    ]


def _pseudo(gene: Gene) -> Qualifiers:
    if "pseudogene" not in (gene.flaw, gene.biotype):
        return []
    kind = text_of(gene.attributes, "pseudogene")
    return [("pseudogene", kind) if kind in PSEUDOGENES else ("pseudo", "")]


def _on_the_circle(spans: Sequence[Interval], strand: str, length: int) -> list[Interval]:
    pieces = []
    for start, end in spans:
        pieces += [(start, min(end, length))] * (start < length)
        pieces += [(max(start - length, 0), end - length)] * (end > length)
    return pieces[:: -1 if strand == "-" else 1]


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
        ids += [(kind, name)] * bool(name)
    return ids


def _coding(gene: Gene, transcript: Transcript, entry: Entry, translated: bool) -> Qualifiers:
    found = [("codon_start", str(transcript.phase + 1))]
    if gene.genetic_code != 1:
        found.append(("transl_table", str(gene.genetic_code)))
    for spans, residue in _placed(text_of(transcript.attributes, "transl_except")):
        if residue:
            found.append(("transl_except", f"(pos:{_location(spans, gene, entry)},aa:{residue})"))
    reasons = values_of(transcript.attributes.get("exception", ()))
    found += [(_FLAGS[why], "") if why in _FLAGS else ("exception", why) for why in reasons]
    found += [("ribosomal_slippage", "")] * ("ribosomal_slippage" in transcript.attributes)
    found += _copied(transcript.attributes, _OF_PROTEIN)
    # With an exception such as RNA editing, the genome does not spell the protein.
    if translated and set(reasons) <= _FLAGS.keys():
        residues = translation(entry.letters, gene.strand, transcript, gene.genetic_code or 1)
        found += [("translation", residues)] if residues and "*" not in residues else []
    return found


def _bases(spans: Sequence[Interval], gene: Gene, entry: Entry) -> bytes:
    pieces = tuple(_on_the_circle(spans, "+", len(entry.letters)))
    return coding_sequence(entry.letters, gene.strand, Transcript("", pieces))


def _placed(text: str) -> Iterator[tuple[list[Interval], str]]:
    """The places and amino acids of `transl_except` or `anticodon`."""
    for location, residue in _PLACED.findall(text):
        ends = re.findall(r"(\d{1,13})(?:\.\.(\d{1,13}))?", location)
        places = [sorted((int(first), int(last or first))) for first, last in ends]
        yield [(first - 1, last) for first, last in places], residue


def _location(spans: list[Interval], gene: Gene, entry: Entry) -> str:
    pieces = _on_the_circle(spans, "+", len(entry.letters))
    text = ",".join(f"{start + 1}..{end}" if end - start > 1 else str(end) for start, end in pieces)
    text = f"join({text})" if len(pieces) > 1 else text
    return f"complement({text})" if gene.strand == "-" else text


def _rna(gene: Gene, transcript: Transcript, product: str, entry: Entry) -> tuple[str, Qualifiers]:
    """The key and the qualifiers of a transcript without a CDS."""
    kind, tags = (
        rna_class(gene.type_of(transcript).removeprefix("pseudogenic_")),
        transcript.attributes,
    )
    more = _copied(tags, _OF_PRODUCT)
    if kind.endswith("tRNA") or (not kind and product.startswith("tRNA-")):
        return "tRNA", _trna(gene, transcript, product, entry) + more
    named = [("product", product)] * bool(product)
    if kind.endswith("rRNA") or kind == "tmRNA":
        key = "tmRNA" if kind == "tmRNA" else "rRNA"
        return key, (named or [("product", "ribosomal RNA" if key == "rRNA" else key)]) + more
    stated = text_of(tags, "ncRNA_class")
    if not (kind or stated):
        return "misc_RNA", named + more
    known = (NCRNA_CLASSES.get(name.replace("_", "").lower()) for name in (stated, kind))
    of_class = next(filter(None, known), "other")
    if of_class == "other":  # Which must be explained.
        named = named or [("product", kind or stated)]
    return "ncRNA", [("ncRNA_class", of_class), *named, *more]


def _trna(gene: Gene, transcript: Transcript, product: str, entry: Entry) -> Qualifiers:
    from Bio.Data.IUPACData import protein_letters_3to1_extended as residues

    anticodon = text_of(transcript.attributes, "anticodon")
    spans, residue = next(_placed(anticodon), ([], ""))
    if not residue and (named := re.match(r"tRNA-([fi]?[A-Z][a-z]{2})", product)):
        residue = named[1]
    known = residue in residues or residue in ("fMet", "iMet")
    found = [("product", f"tRNA-{residue if known else 'Xxx'}")]
    found += [("note", product)] * (product not in ("", found[0][1]))
    if spans:
        place, bases = _location(spans, gene, entry), _bases(spans, gene, entry).lower().decode()
        found.append(
            ("anticodon", f"(pos:{place},aa:{residue[-3:] if known else 'OTHER'},seq:{bases})")
        )
    elif anticodon:
        found.append(("note", f"anticodon {anticodon}"))
    return found
