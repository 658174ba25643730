"""NCBI's genetic codes, and the translation of transcripts."""

from functools import cache
from itertools import product

import numpy as np

from marlow.data.annotation import Transcript
from marlow.data.sequences import base_sets, reverse_complement
from marlow.errors import MarlowError

_CODONS = tuple("".join(bases) for bases in product("ACGT", repeat=3))


class GeneticCode:
    """The meaning of each codon."""

    def __init__(self, amino_acids: str) -> None:
        #: Of the 64 codons in ACGT order; "*" is a stop.
        self.amino_acids = amino_acids
        self.stops = tuple(
            codon for codon, residue in zip(_CODONS, amino_acids, strict=True) if residue == "*"
        )
        # An ambiguous codon has a meaning when all the codons it may stand for agree.
        bases = np.arange(16)[:, None] >> np.arange(4) & 1
        codons = np.kron(np.kron(bases, bases), bases).astype(bool)
        residues = np.frombuffer(amino_acids.encode(), np.uint8)
        lowest = np.where(codons, residues, 255).min(axis=1)
        highest = np.where(codons, residues, 0).max(axis=1)
        self._residues = np.where(lowest == highest, lowest, ord("X")).reshape(16, 16, 16)

    def translate(self, cds: bytes) -> str:
        """A letter for each whole codon: "*" for a stop, "X" where the bases leave it open."""
        bases = base_sets(cds)[: len(cds) // 3 * 3]
        return bytes(self._residues[bases[0::3], bases[1::3], bases[2::3]]).decode()

    def is_stop(self, codon: bytes) -> bool:
        """Whichever bases are meant, as in TAR."""
        word = codon.upper().decode()
        return word in self.stops or (bool(word.strip("ACGT")) and self.translate(codon) == "*")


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
    spliced = b"".join([letters[start:end] for start, end in transcript.cds]).upper()
    return spliced if strand == "+" else reverse_complement(spliced)


def protein(letters: bytes, strand: str, transcript: Transcript, code: GeneticCode) -> str:
    """The translation from the first whole codon, without the final stop."""
    cds = coding_sequence(letters, strand, transcript)
    return code.translate(cds[transcript.phase :]).removesuffix("*")


def start_codons(table: int) -> list[str]:
    """Those that NCBI allows in this code."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    return list(tables[table].start_codons)
