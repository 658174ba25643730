def translated(letters: bytes, sets: bytes, residues: bytes) -> str:
    """For each whole codon, the residue at the 12 bits that its letters have in `sets`."""
