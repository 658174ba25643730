"""Translating codons by a table."""


def translated(const unsigned char[::1] letters, bytes sets, bytes residues):
    if len(sets) != 256 or len(residues) != 4096:
        raise ValueError("expected a set for each byte, and a residue for each three sets")
    cdef Py_ssize_t i, count = letters.shape[0] // 3
    cdef bytearray protein = bytearray(count)
    cdef const unsigned char* of = sets
    cdef const char* meaning = residues
    cdef char* out = protein
    cdef int codon
    with nogil:
        for i in range(count):
            codon = of[letters[3 * i]] << 8 | of[letters[3 * i + 1]] << 4 | of[letters[3 * i + 2]]
            out[i] = meaning[codon & 4095]
    return out[:count].decode("ascii")
