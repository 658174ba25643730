"""Writing GenBank and EMBL flat files, through Biopython."""

import logging
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from marlow.data.sequences import SHORTEST_GAP, UNKNOWN_GAP
from marlow.errors import MarlowError
from marlow.formats.annotation.details import LINKS, OF_SOURCE, Details, checked_details
from marlow.formats.annotation.insdc.entries import Entry
from marlow.formats.annotation.insdc.features import Feature, Features
from marlow.formats.annotation.insdc.references import references
from marlow.formats.annotation.insdc.sequence_lines import SEQUENCE_LINES
from marlow.formats.annotation.insdc_words import location
from marlow.formats.files import FilePath
from marlow.formats.seals import BLANK_STAMP, write_stamped
from marlow.formats.sequence_names import some_names

_GAP = re.compile(b"n" * SHORTEST_GAP + b"n*")
_AS_IUPAC = bytes(range(256)).lower().translate(bytes.maketrans(b"x-", b"nn"))
#: What INSDC puts before an organelle's name, unless that is "plastid:".
_WITHIN = {"mitochondrion": "", "plastid": "", "kinetoplast": "mitochondrion:"}
#: The first line after the place of EMBL's cross-references.
_AFTER_LINKS = re.compile(r"^(CC|FH)   ", re.MULTILINE)
#: Of a qualifier's lines.
_WIDTH = 58

log = logging.getLogger(__name__)


def write_flat_file(
    entries: Sequence[Entry], path: FilePath, layout: str, details: Details, organism: str | None
) -> None:
    """`layout` is "genbank" or "embl". No date is written, so that every run gives one file."""
    from Bio import BiopythonWarning

    features = Features(flat=True)
    across = {gene.id for e in entries for gene in e.genes if gene.extent[1] > len(e.letters)}
    if across and layout == "embl":
        cause = "ENA's validator sorts the pieces of a gene"
        log.warning("%s, so begin the sequence outside %s", cause, some_names(across))
    # Biopython warns of names that are longer than the old fixed columns, which NCBI has given up.
    with (
        write_stamped(path) as stream,
        warnings.catch_warnings(action="ignore", category=BiopythonWarning),
    ):
        for number, entry in enumerate(entries):
            own = {"organism": ["unidentified"], **entry.described(details)}
            own |= checked_details({"organism": organism})
            letters = entry.letters.translate(_AS_IUPAC)
            record = _record(entry, letters, features, layout, own)
            if not number:
                record.annotations["comment"] = BLANK_STAMP
            text = record.format(layout).removesuffix("//\n").removesuffix("SQ   \n")
            stream.write(_with_links(text, own) if layout == "embl" else text)
            stream.writelines(SEQUENCE_LINES[layout](letters))
            stream.write("//\n")
    features.warn()


def _with_links(embl: str, details: Details) -> str:
    """Biopython writes the project, but no DR lines."""
    names = {"biosample": "BioSample", "sra": "ENA"}
    lines = "".join(f"DR   {names[key]}; {v}.\n" for key in names for v in details.get(key, ()))
    return _AFTER_LINKS.sub(lambda x: f"{lines}XX\n{x[0]}", embl, count=1) if lines else embl


def _record(entry: Entry, letters: bytes, of_genes: Features, layout: str, details: Details) -> Any:
    """Without its letters, which Biopython would write ten at a time."""
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    if layout == "embl" and ";" in entry.name:
        raise MarlowError(f"EMBL cannot hold the ';' in the name of the sequence '{entry.name}'")
    organism = " ".join(details["organism"][0].split())
    source = [("organism", organism), ("mol_type", "genomic DNA")]
    if place := entry.organelle:
        source.append(("organelle", _WITHIN.get(place, "plastid:") + place))
    if chromosome := entry.modifiers.get("chromosome"):
        source.append(("chromosome", chromosome))
    for tag in filter(details.get, OF_SOURCE):
        [text] = details[tag]  # INSDC has no qualifier for a breed.
        source.append(("note", f"breed: {text}") if tag == "breed" else (tag, text))
    groups = [(gene.extent[0], [*of_genes.of(gene, entry)]) for gene in entry.genes]
    groups += [(gap.path[0][0], [gap]) for gap in _gaps(letters)]
    features = [Feature("source", [(0, len(letters), "+")], source)]
    features += [each for _, group in sorted(groups, key=lambda pair: pair[0]) for each in group]
    if layout == "embl":  # ENA rejects a second mRNA with the same exons.
        first = {tuple(f.path): f for f in reversed(features) if f.key == "mRNA"}
        features = [f for f in features if f.key != "mRNA" or first[tuple(f.path)] is f]
    annotations: dict[str, Any] = {
        "accession": entry.name,  # Or Biopython would take what follows a dot for a version.
        "molecule_type": "genomic DNA",
        "topology": "circular" if entry.circular else "linear",
        "organism": organism,
        "source": organism,
        "references": references(details, layout),
    }
    return SeqRecord(
        Seq(None, len(letters)),
        id="unknown",
        name=entry.name,
        description=f"{organism} {entry.name}",
        dbxrefs=[f"{LINKS[key]}:{', '.join(details[key])}" for key in LINKS if key in details],
        features=[_seq_feature(each, layout) for each in features],
        annotations=annotations,
    )


def _gaps(letters: bytes) -> Iterator[Feature]:
    for gap in _GAP.finditer(letters):
        qualifiers = [
            ("estimated_length", "unknown" if len(gap[0]) == UNKNOWN_GAP else str(len(gap[0]))),
            ("gap_type", "within scaffold"),
            ("linkage_evidence", "unspecified"),
        ]
        yield Feature("assembly_gap", [(*gap.span(), "+")], qualifiers)


def _seq_feature(feature: Feature, layout: str) -> Any:
    from Bio.SeqFeature import Location, SeqFeature

    qualifiers: dict[str, list[str | None]] = {}
    for tag, value in sorted(feature.qualifiers, key=lambda pair: pair[0] == "translation"):
        if tag in ("transl_except", "anticodon"):
            # Biopython would break a line within a word, and ENA would then reject it.
            lines = textwrap.wrap(f'/{tag}="{value}'.replace(",", ", "), _WIDTH)
            value = " ".join(line.replace(" ", "") for line in lines).partition('"')[2]
        if (layout, tag) != ("embl", "transcript_id"):  # Only NCBI has this qualifier.
            qualifiers.setdefault(tag, []).append(value or None)
    place = Location.fromstring(location(feature.path, feature.partial5, feature.partial3))
    return SeqFeature(place, feature.key, qualifiers=qualifiers)
