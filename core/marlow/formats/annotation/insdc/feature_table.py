"""Writing NCBI's five-column feature table, which table2asn reads beside the FASTA file."""

import logging
from collections.abc import Iterator, Sequence

from marlow.formats.annotation.insdc.entries import Entry
from marlow.formats.annotation.insdc.features import Feature, gene_features
from marlow.formats.authorship import BLANK_STAMP, write_stamped
from marlow.formats.files import FilePath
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
    needs = [(entry.name, words) for entry in entries if (words := _modifiers(entry))]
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


def _modifiers(entry: Entry) -> str:
    """What NCBI must know of a sequence, and the table cannot say."""
    words = [f"[location={entry.organelle}]"] * bool(entry.organelle)
    words += ["[topology=circular]"] * entry.circular
    codes = (gene.genetic_code for gene in entry.genes if gene.transcripts[0].cds)
    if (code := next(codes, 1)) != 1:
        words.append(f"[{'m' * (entry.organelle == 'mitochondrion')}gcode={code}]")
    return " ".join(words)
