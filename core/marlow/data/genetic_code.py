"""NCBI's genetic codes, and the translation of transcripts."""

from collections.abc import Iterable
from functools import cache
from itertools import product

from marlow.data.annotation import Transcript
from marlow.data.cds_exceptions import Interval, Piece, Recoded
from marlow.data.sequences import BASE_SETS, reverse_complement
from marlow.errors import MarlowError
from marlow_kernels.codons import translated

_CODONS = tuple("".join(bases) for bases in product("ACGT", repeat=3))


class GeneticCode:
    """The meaning of each codon."""

    def __init__(self, amino_acids: str) -> None:
        #: Of the 64 codons in ACGT order; "*" is a stop.
        self.amino_acids = amino_acids
        self.stops = tuple(
            codon for codon, residue in zip(_CODONS, amino_acids, strict=True) if residue == "*"
        )
        self._residues = _by_sets(amino_acids).encode()

    def translate(self, cds: bytes) -> str:
        """A letter for each whole codon: "*" for a stop, "X" where the bases leave it open."""
        return translated(cds, BASE_SETS, self._residues)

    def is_stop(self, codon: bytes) -> bool:
        """Whichever bases are meant, as in TAR."""
        word = codon.upper().decode()
        return word in self.stops or (bool(word.strip("ACGT")) and self.translate(codon) == "*")


def _by_sets(residues: str) -> str:
    """From a residue for each word of bases, one for each word of `BASE_SETS`.

    An ambiguous word has a meaning when all the words that it may stand for agree.
    """
    if len(residues) == 1:
        return residues
    size = len(residues) // 4
    rests = [_by_sets(residues[at : at + size]) for at in range(0, 4 * size, size)]
    sets = ([rest for base, rest in enumerate(rests) if bits >> base & 1] for bits in range(1, 16))
    columns = (each for own in sets for each in zip(*own, strict=True))
    return "X" * len(rests[0]) + "".join([c[0] if len({*c}) == 1 else "X" for c in columns])


@cache
def genetic_code(table: int) -> GeneticCode:
    """The code with this NCBI number."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    if table not in tables:
        raise MarlowError(f"unknown genetic code {table}; valid: {', '.join(map(str, tables))}")
    residues = tables[table].forward_table
    if any(stop in residues for stop in tables[table].stop_codons):
        raise MarlowError(f"genetic code {table} is not supported: its stops also code for protein")
    return GeneticCode("".join(residues.get(codon, "*") for codon in _CODONS))


def coding_sequence(letters: bytes, strand: str, transcript: Transcript) -> bytes:
    """The spliced CDS, in upper case, from 5' to 3'."""
    if transcript.exceptions and transcript.cds:
        return bases_along(letters, transcript.path(strand))
    return spliced(letters, transcript.cds, strand)


def spliced(letters: bytes, spans: Iterable[Interval], strand: str) -> bytes:
    """The bases of ascending spans, in upper case, from 5' to 3'."""
    bases = b"".join([letters[start:end] for start, end in spans]).upper()
    return bases if strand == "+" else reverse_complement(bases)


def bases_along(letters: bytes, path: Iterable[Piece]) -> bytes:
    """In upper case."""
    pieces = ((letters[start:end].upper(), strand) for start, end, strand in path)
    return b"".join(reverse_complement(each) if strand == "-" else each for each, strand in pieces)


def codon_number(recoded: Recoded, strand: str, transcript: Transcript, circle: int) -> int | None:
    """Which whole codon of the CDS begins where this one does, if any. `circle` is a length."""
    places = [at + turn for a, b in recoded.codon for at in (a, b - 1) for turn in (0, circle)]
    before = -transcript.phase
    for start, end, sign in transcript.path(strand):
        if inside := [place for place in places if start <= place < end]:
            before += end - 1 - max(inside) if sign == "-" else min(inside) - start
            return None if before % 3 else before // 3
        before += end - start
    return None


def residues_of(bases: bytes, strand: str, transcript: Transcript, table: int, circle: int) -> str:
    """A letter for each codon of its `coding_sequence`, recoded or not. Stops are among them."""
    residues = genetic_code(table).translate(bases[transcript.phase :])
    for each in transcript.excepted(Recoded):
        from Bio.SeqUtils import seq1

        if (at := codon_number(each, strand, transcript, circle)) is not None:
            letter = "*" if each.residue == "TERM" else seq1(each.residue[:3])
            residues = residues[:at] + letter + residues[at + 1 :]
    return residues


@cache
def start_codons(table: int) -> tuple[str, ...]:
    """Those that NCBI allows in this code."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    return tuple(tables[table].start_codons)
