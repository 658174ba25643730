"""Writing NCBI's five-column feature table, which table2asn reads beside the FASTA file."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from marlow.data.annotation import Gene, joined
from marlow.data.cds_exceptions import Recoded
from marlow.formats.annotation.details import OF_HEADER, Details
from marlow.formats.annotation.insdc.entries import Entry
from marlow.formats.annotation.insdc.features import Feature, Features
from marlow.formats.fasta import fasta_blocks, fasta_entry
from marlow.formats.files import FilePath, write_text
from marlow.formats.seals import BLANK_STAMP, write_stamped
from marlow.formats.sequence_names import some_names

#: tbl2asn knows no other.
_FORMER_NAMES = {"geo_loc_name": "country"}

log = logging.getLogger(__name__)


def write_feature_table(entries: Sequence[Entry], path: FilePath, pep: FilePath) -> None:
    """The format has no comments, so the checksum is the first table's name.

    Nor does it hold proteins: any that the genome does not spell go to the FASTA file `pep`.
    """
    proteins, features = [], Features(flat=False)
    with write_stamped(path) as stream:
        for number, entry in enumerate(each for each in entries if each.genes):
            stream.write(f">Feature {entry.name}{'' if number else ' ' + BLANK_STAMP}\n")
            for gene in entry.genes:
                for feature in features.of(_with_whole_stop(gene, entry), entry):
                    if "translation" in (tags := dict(feature.qualifiers)):
                        proteins.append(fasta_entry(tags["protein_id"], tags["translation"]))
                    stream.write("".join(_lines(feature)))
    features.warn()
    if proteins:
        with write_text(pep) as stream:
            stream.writelines(proteins)


def write_fsa(
    entries: Sequence[Entry], titles: Mapping[str, str], details: Details, path: FilePath
) -> None:
    """The sequences, whose headers have their `titles` and what the table cannot say."""
    if not all("organism" in entry.described(details) for entry in entries):
        log.warning("table2asn needs the species: give --organism NAME")
    with write_text(path) as stream:
        for entry in entries:
            words = filter(None, [entry.name, _modifiers(entry, details), titles[entry.name]])
            stream.writelines(fasta_blocks(" ".join(words), entry.letters))


def advise_on_headers(entries: Sequence[Entry], details: Details) -> None:
    """For a FASTA file that is the user's own."""
    needs = [(e.name, words) for e in entries if (words := _modifiers(e, details))]
    for words in dict.fromkeys(words for _, words in needs):
        names = some_names({name for name, own in needs if own == words})
        log.warning("For table2asn, add %s to the FASTA header of %s", words, names)


def _with_whole_stop(gene: Gene, entry: Entry) -> Gene:
    """Where the genome has the bases that a poly(A) tail adds, NCBI rejects the `transl_except`."""
    if not any(each.exceptions for each in gene.transcripts):
        return gene
    isoforms = []
    for each in gene.transcripts:
        tails = [codon for codon in each.excepted(Recoded) if codon.residue == "TERM"]
        if tails and (missing := -each.coding_bases % 3) and not (each.untranslated or each.phase):
            (start, _), (_, end) = each.cds[0], each.cds[-1]
            more = (max(start - missing, 0), start) if gene.strand == "-" else (end, end + missing)
            others = tuple(codon for codon in each.exceptions if codon not in tails)
            tags = {**each.attributes, "transl_except": ()}
            whole = replace(
                each, cds=tuple(joined([*each.cds, more])), exceptions=others, attributes=tags
            )
            stops = entry.bases(whole.path(gene.strand)).endswith(b"TAA")
            each = whole if stops and more[1] <= len(entry.letters) else each
        isoforms.append(each)
    return replace(gene, transcripts=tuple(isoforms)).with_rows(gene.rows)


def _lines(feature: Feature) -> Iterator[str]:
    last = len(feature.path) - 1
    for number, (start, end, strand) in enumerate(feature.path):
        five, three = (end, start + 1) if strand == "-" else (start + 1, end)
        before = "<" * (feature.partial5 and number == 0)
        after = ">" * (feature.partial3 and number == last)
        yield f"{before}{five}\t{after}{three}" + ("\n" if number else f"\t{feature.key}\n")
    for tag, value in feature.qualifiers:
        if tag != "translation":
            yield f"\t\t\t{tag}\t{value}\n" if value else f"\t\t\t{tag}\n"


def _modifiers(entry: Entry, details: Details) -> str:
    """What NCBI must know of a sequence, and neither the table nor its header says."""
    said = entry.described({})
    lacking = (key for key in OF_HEADER if key in details and key not in said)
    modifiers = {
        **{_FORMER_NAMES.get(key, key): ",".join(details[key]) for key in lacking},
        "location": entry.organelle,
        "topology": "circular" * entry.circular,
    }
    code = entry.genetic_code if any(gene.main.cds for gene in entry.genes) else None
    if code and entry.organelle == "mitochondrion":
        modifiers["mgcode"] = str(code)
    elif code and code != 1:
        modifiers["gcode"] = str(code)
    return " ".join(
        f"[{key}={v}]" for key, v in modifiers.items() if v and key not in entry.modifiers
    )
