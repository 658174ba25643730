"""The keys and qualifiers of RNAs."""

import re
from collections.abc import Iterator

from marlow.data.annotation import Gene, Transcript, along, part_of, rna_class
from marlow.data.cds_exceptions import Piece
from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import reverse_complement
from marlow.formats.annotation.exception_tags import text_of
from marlow.formats.annotation.insdc.entries import Entry
from marlow.formats.annotation.insdc.qualifiers import Qualifiers
from marlow.formats.annotation.insdc_words import NCRNA_CLASSES, location, placed

#: Where a spliced tRNA's anticodon may begin, the usual place first. Mitochondria's lack an arm.
_ANTICODON_PLACES = sorted(range(20, 42), key=lambda at: abs(at - 33))
_PAIRS = {tuple(pair) for pair in (b"AT", b"TA", b"CG", b"GC", b"GT", b"TG")}


def rna_feature(gene: Gene, rna: Transcript, product: str, entry: Entry) -> tuple[str, Qualifiers]:
    """Of a transcript without a CDS."""
    kind = rna_class(gene.type_of(rna).removeprefix("pseudogenic_"))
    is_named_so = product.startswith("tRNA-") or "isotype" in rna.attributes
    if kind.endswith("tRNA") or (is_named_so and not kind):
        return "tRNA", list(_trna(gene, rna, product, entry))
    named = [("product", product)] * bool(product)
    if kind.endswith("rRNA") or kind == "tmRNA":
        key = "tmRNA" if kind == "tmRNA" else "rRNA"
        return key, named or [("product", "ribosomal RNA" if key == "rRNA" else key)]
    stated = text_of(rna.attributes, "ncRNA_class")
    if not (kind or stated):
        return "misc_RNA", named
    known = (NCRNA_CLASSES.get(name.replace("_", "").lower()) for name in (stated, kind))
    of_class = next(filter(None, known), "other")
    if of_class == "other":  # Which must be explained.
        named = named or [("product", kind or stated)]
    return "ncRNA", [("ncRNA_class", of_class), *named]


def _trna(gene: Gene, rna: Transcript, product: str, entry: Entry) -> Iterator[tuple[str, str]]:
    from Bio.Data.IUPACData import protein_letters_3to1_extended as letters
    from Bio.SeqUtils import seq3

    anticodon, isotype = (text_of(rna.attributes, tag) for tag in ("anticodon", "isotype"))
    spans, residue = next(placed(anticodon), ([], ""))
    # Organelles' are called as in trnF-GAA.
    stated = re.sub(r"^trn(f?)([A-Z])(?![a-z])", lambda at: at[1] + seq3(at[2]), product)
    named = re.match(r"(?:tRNA-)?([fi]?)([A-Z][a-z][a-zC])(?![a-z])", isotype or stated)
    start, residue = named.groups() if named and residue in ("", "Met") else ("", residue)
    known = (residue := residue.capitalize()) in letters
    yield "product", (name := f"tRNA-{start + residue if known else 'Xxx'}")
    yield "note", product * (product != name) or f"isotype {isotype}" * (isotype not in name)
    path = along(spans, gene.strand) or _anticodon_place(rna.path(gene.strand), anticodon, entry)
    bases = entry.bases(path)
    read = genetic_code(entry.genetic_code).translate(reverse_complement(bases))
    # The databases reject an anticodon that reads another amino acid, as a modified one may.
    if (
        known
        and len(bases) == 3
        and (read == letters[residue] or (residue, bases) == ("Sec", b"TCA"))
    ):
        place = location(entry.within(path))
        yield "anticodon", f"(pos:{place},aa:{residue},seq:{bases.lower().decode()})"
    elif anticodon:
        yield "note", f"anticodon {bases.decode() or anticodon}"


def _anticodon_place(path: list[Piece], anticodon: str, entry: Entry) -> list[Piece]:
    """tRNAscan-SE gives only the bases. They lie in a loop of seven, on a stem of five pairs."""
    bases, wanted = entry.bases(path), anticodon.upper().replace("U", "T").encode()
    for at in _ANTICODON_PLACES:
        stem = zip(bases[at - 7 : at - 2], bases[at + 9 : at + 4 : -1], strict=False)
        if wanted and bases[at : at + 3] == wanted and sum(pair in _PAIRS for pair in stem) >= 4:
            return part_of(path, at, at + 3)
    return []
