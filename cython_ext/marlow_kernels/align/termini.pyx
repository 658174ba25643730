"""The exact ends of an LTR retrotransposon, from its repeats, their TG..CA and its target site."""

from libc.stdint cimport int64_t, uint8_t

import numpy as np

# Scores are odds against chance, in bits.
cdef enum:
    ALIKE = 2
    UNLIKE = -3
    GAP = -7
    MOTIF = 1
    NO_MOTIF = -2
    SITE = 2
    NO_SITE = -4
    LONGEST_SITE = 6
    NONE = -1000

# The alignment runs outwards for up to so many bases, on so many diagonals to each side.
cdef enum:
    ROWS = 200
    SIDE = 8
    DROP = 28

ctypedef struct Edge:
    # For each outer base at which the element may end, the odds and the distance to its partner.
    int bits[ROWS]
    int distance[ROWS]
    int count


def likeliest_ends(
    const uint8_t[::1] codes, const int64_t[:, ::1] pairs, const int64_t[::1] least_bits
):
    cdef Py_ssize_t n, size = codes.shape[0]
    given = np.asarray(pairs)
    if given.shape[1] != 4 or len(given) != least_bits.shape[0]:
        raise ValueError("each pair needs four places and its least bits")
    if ((given < 1) | (given >= size - 1)).any():
        raise ValueError("the places must lie inside the sequence")
    if (given[:, 1::2] - given[:, ::2] <= SIDE).any():
        raise ValueError("each place must lie well before its partner")
    found = np.zeros((len(given), 5), np.int64)
    cdef int64_t[:, ::1] out = found
    cdef Edge opening, closing
    cdef int i, j, k, site, bits, best
    cdef Py_ssize_t start, end
    cdef const uint8_t* at
    with nogil:
        for n in range(pairs.shape[0]):
            start, end = pairs[n, 0], pairs[n, 3]
            _edge(&codes[start], pairs[n, 1] - start, -1, start, 3, 2, &opening)
            best, closing.count = least_bits[n] - 1, -1
            for i in range(opening.count):
                if opening.bits[i] + 4 * MOTIF + LONGEST_SITE * SITE <= best:
                    continue
                if closing.count < 0:
                    _edge(&codes[end], pairs[n, 2] - end, 1, size - 1 - end, 0, 1, &closing)
                for j in range(closing.count):
                    if opening.bits[i] + closing.bits[j] + LONGEST_SITE * SITE <= best:
                        continue
                    start, end = pairs[n, 0] - i, pairs[n, 3] + j + 1
                    for site in range(4, LONGEST_SITE + 1):
                        # Most elements duplicate five bases.
                        bits = opening.bits[i] + closing.bits[j] - (site != 5)
                        at = &codes[start - site]
                        for k in range(site):
                            bits += SITE if at[k] == codes[end + k] and at[k] < 4 else NO_SITE
                        if bits > best:
                            best, out[n, 0], out[n, 3], out[n, 4] = bits, start, end, site
                            out[n, 1] = end + closing.distance[j]
                            out[n, 2] = start + opening.distance[i]
    return found


cdef void _edge(
    const uint8_t* at,
    Py_ssize_t distance,
    int step,
    Py_ssize_t room,
    uint8_t outer,
    uint8_t inner,
    Edge* edge,
) noexcept nogil:
    """Aligns from `at` and its partner outwards. The motif is the two letters that end a repeat."""
    cdef int row[2 * SIDE + 3]
    cdef int i, k, pair, bits, own, top, best = 0
    cdef const uint8_t* other
    for k in range(2 * SIDE + 3):
        row[k] = NONE
    row[SIDE + 1], edge.count = 0, 0
    for i in range(min(ROWS, room + 1 - LONGEST_SITE)):
        own, top, edge.bits[i] = _motif(at, step, outer, inner), NONE, NONE
        for k in range(1, 2 * SIDE + 2):
            other = at + distance + (k - SIDE - 1) * step
            # Only these cells can be reached, and the others may lie outside the sequence.
            if i + k <= SIDE:
                continue
            pair = row[k] + (ALIKE if at[0] == other[0] and at[0] < 4 else UNLIKE)
            row[k] = max(pair, row[k + 1] + GAP, row[k - 1] + GAP)
            top = max(top, pair)
            if pair + own + 2 * MOTIF > edge.bits[i]:
                bits = pair + own + _motif(other, step, outer, inner)
                if bits > edge.bits[i]:
                    edge.bits[i], edge.distance[i] = bits, other - at
        best, edge.count = max(best, top), i + 1
        if top < best - DROP:
            break
        at += step
    for i in range(edge.count):
        edge.bits[i] -= best


cdef inline int _motif(const uint8_t* at, int step, uint8_t outer, uint8_t inner) noexcept nogil:
    return (MOTIF if at[0] == outer else NO_MOTIF) + (MOTIF if at[-step] == inner else NO_MOTIF)
