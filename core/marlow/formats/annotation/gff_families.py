"""Which rows of a GFF file belong together, in all its dialects."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain
from typing import TypeAlias

from marlow.data.annotation import rna_class
from marlow.errors import file_error
from marlow.formats.files import FilePath
from marlow.formats.gff_row import GffRow, gff_batches, gff_rows
from marlow_kernels.gff_rows import Tags, by_parent, by_type, orphans_in

#: A sequence, a name, and in GTF the `gene_id`. A gene's row in GTF has only that.
Key: TypeAlias = tuple[str, str, str]

#: SNAP's coding exons. It calls those between the first and the last `Exon`.
SNAP_EXONS = {"einit", "eterm", "esngl"}
#: Row types, in lower case, that stand for a piece of CDS.
CODING_EXONS = {
    *("coding_exon", "coding-exon", "cds_exon", "cds-exon", "coding_sequence"),
    *SNAP_EXONS,
    *("first", "initial", "internal", "terminal", "single"),  # geneid, AUGUSTUS, GlimmerHMM
    *("initial_exon", "internal_exon", "terminal_exon", "final_exon", "single_exon"),
    *("initial-exon", "internal-exon", "terminal-exon", "final-exon", "single-exon"),
    *("init", "intr", "term", "sngl"),  # GENSCAN
    *("cdsf", "cdsi", "cdsl", "cdso"),  # FGENESH
}
PROTEINS = {"polypeptide", "protein"}
GENES, TRANSCRIPTS = {"gene", "pseudogene"}, {"mrna", "transcript"}
BIOTYPES = ("transcript_biotype", "transcript_type", "gene_biotype", "gene_type", "biotype")
PSEUDO_TAGS = (*BIOTYPES, "pseudo", "pseudogene")
RANGES = ("start_range", "end_range")
_ORIGIN = Tags("Derives_from")
#: Rows of one gene are at most so many parents apart.
_GENERATIONS = 5
_PART = re.compile(
    r"cds|st(art|op)_codon|(noncoding_|pseudogenic_)?exon|((five|three)_prime_|[35]'?-?)?utr"
)

#: The likeliest to be on all rows of a gene come first. `group` is GFF2's bare ninth column.
_SHARED_TAGS = (
    *("name", "gene_id", "locus_tag", "protein_id", "proteinId", "transcriptId"),
    *("Transcript", "mRNA", "CDS", "GenePrediction", "Sequence", "group", "Name", "Gene", "gene"),
)


@cache
def is_part(kind: str) -> bool:
    """Whether rows of this type are pieces of a transcript."""
    return kind in CODING_EXONS or bool(_PART.fullmatch(kind))


def is_pseudo(rows: list[GffRow], tags: Mapping[str, list[str]]) -> bool:
    """Whether the type of any of these rows says so, or their `PSEUDO_TAGS`."""
    for row in rows:
        if "pseudogen" in row.type or row.type == "blocked_reading_frame":
            return True
    for tag, values in tags.items():
        if tag in BIOTYPES and "pseudogen" in "".join(values):
            return True
    return "pseudogene" in tags or ("pseudo" in tags and "true" in map(str.lower, tags["pseudo"]))


def first_of(row: GffRow, *tags: str) -> str:
    """The value of the first of these tags that has one."""
    return next(filter(None, map(row.tags.get, tags)), "")


class Families:
    """The rows of a file that come after so many lines, by their names and by their parents'.

    `seqids` are the sequences whose letters can later tell namesakes apart.
    """

    def __init__(self, text: bytes, before: int, path: FilePath, seqids: Container[str]) -> None:
        rows = self.rows = gff_rows(text, before, path, is_part)
        self.types = by_type(rows)
        #: The types of the parts of transcripts, and the rows of all others.
        self.parts = set(filter(is_part, self.types))
        self.features = self.of_types(self.types.keys() - self.parts)
        #: The transcripts whose rows have no more than a name in common.
        self.loose = _adopt(orphans_in(rows), path, seqids)
        self.children = by_parent(rows)
        self.named: dict[Key, list[GffRow]] = defaultdict(list)
        for row in self.features:
            if name := row.id:
                self.named[row.seqid, name, ""].append(row)
                if row.type in PROTEINS and row.parents:
                    self._hand_on((row.seqid, name, row.scope), row.parents[0])
            elif row.type in GENES:
                self.named[row.seqid, "", row.scope or row.parents[0]].append(row)
            elif row.type in TRANSCRIPTS or rna_class(row.type):
                self.named[row.seqid, "".join(row.parents[:1]), row.scope].append(row)

    def of_types(self, kinds: Container[str]) -> list[GffRow]:
        return list(chain.from_iterable(self.types[kind] for kind in self.types if kind in kinds))

    def _hand_on(self, protein: Key, transcript: str) -> None:
        """TAIR makes each CDS a child of the protein as well as of the mRNA."""
        if protein[1] != transcript:
            own = self.children.setdefault((protein[0], transcript, protein[2]), {})
            for kind, rows in self.children.pop(protein, {}).items():
                own[kind] = list(dict.fromkeys(own.get(kind, []) + rows))

    def of_transcript(self, seqid: str, name: str, scope: str) -> list[GffRow]:
        """Its own row, or several if it has namesakes."""
        return self.named.get((seqid, name, scope)) or self.named.get((seqid, name, "")) or []

    def of_gene(self, seqid: str, name: str) -> list[GffRow]:
        return self.named.get((seqid, "", name)) or self.named.get((seqid, name, "")) or []

    def ancestry(self, row: GffRow) -> Iterator[tuple[str, str]]:
        """The sequence and the name of its parent, of that one's, and so on; then its scope's."""
        above: GffRow | None = row
        for _ in range(_GENERATIONS):
            if above and above.parents:
                yield (key := (row.seqid, above.parents[0]))
                named = self.named.get((*key, ""))
                above = named[0] if named and named[0].id else self._fertile_parts.get(key)
        if row.scope:
            yield row.seqid, row.scope

    @cached_property
    def _fertile_parts(self) -> dict[tuple[str, str], GffRow]:
        """A CDS may have children too, such as a codon that is read through."""
        parents = {(row.seqid, name) for row in self.features for name in row.parents}
        parents = {key for key in parents if (*key, "") not in self.named}
        rows = (row for row in self.rows if is_part(row.type)) if parents else ()
        return {key: row for row in rows if (key := (row.seqid, row.id)) in parents}


class Batches:
    """A file's `Families`, a few sequences at a time.

    They take ten times their text, so only those of the first `kept` bytes wait for a second
    pass, and the others are parsed again.
    """

    def __init__(self, text: bytes, path: FilePath, seqids: Container[str], kept: int = 0) -> None:
        self._text, self._path, self._seqids, self._kept = text, path, seqids, kept
        self._batches = gff_batches(text)
        self._waiting: dict[int, Families] = {}

    def __iter__(self) -> Iterator[Families]:
        for part, before in self._batches:
            if (family := self._waiting.pop(before, None)) is None:
                family = Families(self._text[part], before, self._path, self._seqids)
                if part.start < self._kept:
                    self._waiting[before] = family
            yield family


def _adopt(orphans: list[GffRow], path: FilePath, seqids: Container[str]) -> set[Key]:
    """Give rows without a `Parent` the name that ties them to others. Returns the loose ties."""
    loose, unnamed = list[GffRow](), list[GffRow]()
    for row in orphans:
        is_piece = is_part(row.type) or row.type in PROTEINS
        if origins := _ORIGIN.of([row]).get("Derives_from"):
            row.parents = tuple(filter(None, origins[0].split(",")))
        elif is_piece and (name := first_of(row, "transcript_id")):
            row.parents = (name,)
        if not row.parents and (is_piece or not (row.id or row.scope)):
            (loose if is_piece else unnamed).append(row)
    # An ID may stand for a whole CDS, or for one row of it.
    ids = {(row.seqid, row.id, row.span) for row in loose if row.type == "cds" and row.id}
    by_id = len({(seqid, name) for seqid, name, _ in ids}) < len(ids) or all(
        (end - start) % 3 == 0 and seqid not in seqids for seqid, _, (start, end) in ids
    )
    for row in loose:
        shared = first_of(row, *_SHARED_TAGS)
        if not (name := (row.id or shared) if by_id else (shared or row.id)) and row.type == "cds":
            cause = "this CDS has no Parent, ID, transcript_id or name to tie it to a gene"
            raise file_error(path, row.line, cause)
        row.parents = (name or f"{row.seqid}:{row.start + 1}",)
    keys = {(row.seqid, row.parents[0], row.scope) for row in loose}
    for row in unnamed:  # Barrnap gives all copies of an rRNA one name, and no ID.
        shared = first_of(row, *_SHARED_TAGS)
        row.parents = (
            shared if (row.seqid, shared, "") in keys else f"{row.seqid}:{row.start + 1}",
        )
    return keys
