"""Making and sorting the lines of GFF3 and GTF. They are Python objects, so it holds the GIL."""

cimport cython


@cython.final
cdef class Lines:
    cdef str head, strand

    def __init__(self, str seqid, str source, strand):
        self.head, self.strand = f"{seqid}\t{source}\t", strand

    def of(self, kind, span, tags, probability=None, phase="."):
        cdef long long start = span[0], end = span[1]
        score = "." if probability is None else f"{probability:.3f}"
        strand = span[2] if len(span) > 2 else self.strand
        return f"{self.head}{kind}\t{start + 1}\t{end}\t{score}\t{strand}\t{phase}\t{tags}\n"


def sorted_lines(lines, seqids):
    cdef dict sequences = {f"{seqid}\t": [] for seqid in seqids}
    cdef list own = None, found = []
    cdef str line, head = None
    for line in lines:
        if own is None or not line.startswith(head):
            head = line[:line.index("\t") + 1]
            own = sequences.setdefault(head, [])
        own.append(line)
    for own in sequences.values():
        own.sort(key=start_of)
        found += own
    return found


cdef object start_of(str line):
    cdef long long start = 0
    cdef int column = 1
    cdef Py_UCS4 letter
    for letter in line:
        if letter == "\t":
            column += 1
            if column > 4:
                break
        elif column == 4:
            if not "0" <= letter <= "9" or start >> 56:
                raise ValueError(f"expected a start in column 4 of {line!r}")
            start = 10 * start + (<int>letter - 48)
    return start
