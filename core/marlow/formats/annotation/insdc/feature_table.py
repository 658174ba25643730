"""Writing NCBI's five-column feature table, which table2asn reads beside the FASTA file."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence

from marlow.formats.annotation.insdc.entries import Entry
from marlow.formats.annotation.insdc.features import Feature, gene_features
from marlow.formats.authorship import BLANK_STAMP, write_stamped
from marlow.formats.fasta import fasta_entry
from marlow.formats.files import FilePath, write_text
from marlow.formats.sequence_names import some_names

log = logging.getLogger(__name__)


def write_feature_table(entries: Sequence[Entry], path: FilePath) -> None:
    """The format has no comments, so the checksum is the first table's name."""
    with write_stamped(path) as stream:
        for number, entry in enumerate(each for each in entries if each.genes):
            stream.write(f">Feature {entry.name}{'' if number else ' ' + BLANK_STAMP}\n")
            for gene in entry.genes:
                for feature in gene_features(gene, entry, flat=False):
                    stream.write("".join(_lines(feature)))


def write_fsa(
    entries: Sequence[Entry], titles: Mapping[str, str], organism: str | None, path: FilePath
) -> None:
    """The sequences, whose headers have their `titles` and what the table cannot say."""
    if not (organism or all("[org" in titles[entry.name].lower() for entry in entries)):
        log.warning("table2asn needs the species: give --organism NAME")
    with write_text(path) as stream:
        for entry in entries:
            title = titles[entry.name]
            words = filter(None, [entry.name, _modifiers(entry, title, organism), title])
            stream.write(fasta_entry(" ".join(words), entry.letters.decode()))


def advise_on_headers(entries: Sequence[Entry], titles: Mapping[str, str]) -> None:
    """For a FASTA file that is the user's own."""
    needs = [(e.name, words) for e in entries if (words := _modifiers(e, titles[e.name], None))]
    for words in dict.fromkeys(words for _, words in needs):
        names = some_names({name for name, own in needs if own == words})
        log.warning("For table2asn, add %s to the FASTA header of %s", words, names)


def _lines(feature: Feature) -> Iterator[str]:
    last = len(feature.pieces) - 1
    for number, (start, end) in enumerate(feature.pieces):
        five, three = (end, start + 1) if feature.strand == "-" else (start + 1, end)
        before = "<" * (feature.partial5 and number == 0)
        after = ">" * (feature.partial3 and number == last)
        yield f"{before}{five}\t{after}{three}" + ("\n" if number else f"\t{feature.key}\n")
    for tag, value in feature.qualifiers:
        yield f"\t\t\t{tag}\t{value}\n" if value else f"\t\t\t{tag}\n"


def _modifiers(entry: Entry, title: str, organism: str | None) -> str:
    """What NCBI must know of a sequence, and neither the table nor its `title` says."""
    modifiers = {
        "organism": " ".join(re.sub(r"[][]", "'", organism or "").split()),
        "location": entry.organelle,
        "topology": "circular" * entry.circular,
    }
    code = next((gene.genetic_code for gene in entry.genes if gene.transcripts[0].cds), None)
    if code and entry.organelle == "mitochondrion":
        modifiers["mgcode"] = str(code)
    elif code and code != 1:
        modifiers["gcode"] = str(code)
    stated = re.findall(r"\[\s*(\w+)\s*=", title.lower())
    return " ".join(f"[{key}={v}]" for key, v in modifiers.items() if v and key not in stated)
