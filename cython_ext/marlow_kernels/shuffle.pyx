"""Column shuffles of a pairwise alignment that keep dinucleotides, gaps and conservation.

Two columns may swap if they are of one kind (match, mismatch, or a gap in the same row) and each
of their bases has the same neighbours in its ungapped row. That keeps the dinucleotides only if
the neighbours themselves stay put. So each sweep picks, at random and blind to the bases, columns
of which no two are neighbours, and each swaps with the last picked column of the same context.
A sweep is thus one-to-one on the valid alignments, and favours none of them.
"""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

cdef enum:
    UNKNOWN = 4
    GAP = 5
    # At most 32. More would change a few more bases, at a cost in proportion.
    SWEEPS = 20
    # Four kinds of column, times four neighbouring bases.
    CONTEXTS = 4 * 256

# A column that may move. A gap's neighbours are a spare column, past the end, that never changes.
cdef struct Site:
    Py_ssize_t column
    Py_ssize_t before[2]
    Py_ssize_t after[2]
    Py_ssize_t kind

cdef struct Move:
    const Site* site
    Py_ssize_t column, context, partner


cdef inline uint64_t draw(uint64_t* state) noexcept nogil:
    """SplitMix64."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef Py_ssize_t find_sites(const uint8_t[:, ::1] pair, Site* sites) noexcept nogil:
    """List the columns whose bases are known, and lie between two known bases of their row."""
    cdef Py_ssize_t columns = pair.shape[1], count = 0, row, column, last
    cdef uint8_t top, bottom
    cdef bint movable
    cdef Site site
    for row in range(2):
        last = -1
        for column in range(columns):
            sites[column].before[row] = sites[column].after[row] = columns
            if pair[row, column] == GAP:
                continue
            sites[column].before[row] = sites[column].after[row] = -1
            if pair[row, column] >= UNKNOWN:
                last = -1
                continue
            if last >= 0:
                sites[column].before[row] = last
                sites[last].after[row] = column
            last = column
    for column in range(columns):
        site = sites[column]
        top, bottom = pair[0, column], pair[1, column]
        movable = min(site.before[0], site.before[1], site.after[0], site.after[1]) >= 0
        if movable and not top == bottom == GAP:
            site.column = column
            site.kind = 3 if top == GAP else 2 if bottom == GAP else top != bottom
            sites[count] = site
            count += 1
    return count


cdef void pick(const Site* sites, Py_ssize_t count, uint32_t* picks, uint64_t rng) noexcept nogil:
    """Take each site three times in four, unless a neighbour is taken: one bit for each sweep."""
    cdef Py_ssize_t index
    cdef uint64_t coins
    cdef const Site* site
    for index in range(count):
        site = sites + index
        coins = draw(&rng)
        coins |= coins >> 32
        picks[site.column] = coins & ~(picks[site.before[0]] | picks[site.before[1]])


cdef void sweep(
    const Site* sites, Py_ssize_t count, const uint32_t* picks, int bit,
    uint8_t* bases, int64_t* latest, int64_t clock, Move* moves,
) noexcept nogil:
    """Swap each picked column with the latest of its context.

    `latest` holds `clock` plus a column. The clock outruns the columns from one sweep to the next,
    which spares clearing the table. Short branch-free loops beat one long one here.
    """
    cdef Py_ssize_t index, taken = 0, column, partner
    cdef const Site* site
    for index in range(count):
        moves[taken].site = sites + index
        taken += picks[sites[index].column] >> bit & 1
    for index in range(taken):
        site = moves[index].site
        moves[index].column = site.column
        moves[index].context = (
            site.kind << 8
            | ((bases[site.before[0]] & 3) | (bases[site.before[1]] & 12)) << 4
            | (bases[site.after[0]] & 3) | (bases[site.after[1]] & 12)
        )
    for index in range(taken):
        column = moves[index].column
        partner = latest[moves[index].context] - clock
        moves[index].partner = column if partner < 0 else partner
        latest[moves[index].context] = clock + column
    for index in range(taken):
        column, partner = moves[index].column, moves[index].partner
        bases[column], bases[partner] = bases[partner], bases[column]


def shuffle_pair(const uint8_t[:, ::1] pair, uint64_t seed, uint64_t first, Py_ssize_t count):
    """See shuffle.pyi."""
    if pair.shape[0] != 2:
        raise ValueError("a pair has two rows")
    cdef Py_ssize_t columns = pair.shape[1], size = columns + 1
    shuffles = np.empty((count, 2, columns), np.uint8)
    cdef uint8_t[:, :, ::1] out = shuffles
    # Both bases of a column in one byte: the top row's in bits 0-1, the bottom row's in bits 2-3.
    cdef uint8_t[::1] bases = np.zeros(size, np.uint8)
    cdef uint32_t[::1] picks = np.zeros(size, np.uint32)
    cdef uint8_t[::1] site_memory = np.empty(size * sizeof(Site), np.uint8)
    cdef uint8_t[::1] move_memory = np.empty(size * sizeof(Move), np.uint8)
    cdef int64_t[::1] latest = np.zeros(CONTEXTS, np.int64)
    cdef Site* sites = <Site*> &site_memory[0]
    cdef Move* moves = <Move*> &move_memory[0]
    cdef Py_ssize_t movable, replicate, row, column
    cdef int64_t clock = 0
    cdef uint64_t stream
    cdef uint8_t code
    cdef int bit
    with nogil:
        movable = find_sites(pair, sites)
        for replicate in range(count):
            # Hashed apart, or one replicate's stream could be another's, a few draws later.
            stream = first + replicate
            pick(sites, movable, &picks[0], seed ^ draw(&stream))
            for column in range(columns):
                bases[column] = (pair[0, column] & 3) | (pair[1, column] & 3) << 2
            for bit in range(SWEEPS):
                clock += size
                sweep(sites, movable, &picks[0], bit, &bases[0], &latest[0], clock, moves)
            for row in range(2):
                for column in range(columns):
                    code = pair[row, column]
                    out[replicate, row, column] = (
                        code if code >= UNKNOWN else bases[column] >> 2 * row & 3
                    )
    return shuffles
