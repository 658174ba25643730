"""Seeded shuffles of alignments.

The pair shuffle keeps dinucleotides, gaps and conservation.
Two columns may swap if they are of one kind (match, mismatch, or a gap in the same row) and each
of their bases has the same neighbours in its ungapped row. That keeps the dinucleotides only if
the neighbours themselves stay put. So each sweep picks, at random and blind to the bases, columns
of which no two are neighbours, and each swaps with the last picked column of the same context.
A sweep is thus one-to-one on the valid alignments, and favours none of them.
"""

import numpy as np

from libc.math cimport log
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport llabs
from libc.string cimport memset

cdef enum:
    UNKNOWN = 4
    GAP = 5
    # At most 32. More would change a few more bases, at a cost in proportion.
    SWEEPS = 20
    # Four kinds of column, times four neighbouring bases.
    CONTEXTS = 4 * 256
    # The multi shuffle's tries for each column, and its first temperature for each row.
    # More tries change few more bases, at a cost in proportion.
    MULTI_SWEEPS = 32
    START_HEAT = 3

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


cdef inline uint64_t stream_of(uint64_t seed, uint64_t replicate) noexcept nogil:
    """Hashed apart, or one replicate's stream could be another's, a few draws later."""
    return seed ^ draw(&replicate)


cdef void permute(uint8_t* items, Py_ssize_t count, uint64_t* rng) noexcept nogil:
    """Fisher and Yates. The bias of a remainder of 64 bits is far too small to observe."""
    cdef Py_ssize_t index, other
    for index in range(1, count):
        other = draw(rng) % <uint64_t> (index + 1)
        items[index], items[other] = items[other], items[index]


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
    cdef uint8_t code
    cdef int bit
    with nogil:
        movable = find_sites(pair, sites)
        for replicate in range(count):
            pick(sites, movable, &picks[0], stream_of(seed, first + replicate))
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


def shuffle_columns(
    const uint8_t[:, ::1] alignment, const int64_t[::1] kinds,
    uint64_t seed, uint64_t first, Py_ssize_t count,
):
    """See shuffle.pyi."""
    cdef Py_ssize_t rows = alignment.shape[0], columns = alignment.shape[1]
    if kinds.shape[0] != columns:
        raise ValueError("each column needs a kind")
    shuffles = np.empty((count, rows, columns), np.uint8)
    cdef uint8_t[:, :, ::1] out = shuffles
    cdef const int64_t[::1] places = np.argsort(kinds, kind="stable").astype(np.int64)
    cdef int64_t[::1] sources = np.empty(columns, np.int64)
    cdef Py_ssize_t replicate, row, index, other, opened
    cdef uint64_t rng
    with nogil:
        for replicate in range(count):
            rng = stream_of(seed, first + replicate)
            opened = 0
            for index in range(columns):
                if kinds[places[index]] != kinds[places[opened]]:
                    opened = index
                other = opened + <Py_ssize_t> (draw(&rng) % <uint64_t> (index - opened + 1))
                sources[places[index]] = sources[places[other]]
                sources[places[other]] = places[index]
            for row in range(rows):
                for index in range(columns):
                    out[replicate, row, index] = alignment[row, sources[index]]
    return shuffles


cdef void euler_walk(
    uint8_t* bases, Py_ssize_t length, uint8_t* edges, uint64_t* rng
) noexcept nogil:
    """Replace known bases by a uniform draw from those with their ends and dinucleotides.

    Each dinucleotide is an edge between two letters. A walk uses all edges just when the last
    exits from the letters form a tree that leads to the final one (Altschul and Erickson 1985).
    Wilson's loop-erased walk draws that tree uniformly; the other exits take any order.
    """
    cdef Py_ssize_t start[5]
    cdef Py_ssize_t cursor[4]
    cdef Py_ssize_t last_exit[4]
    cdef Py_ssize_t index, exits
    cdef int letter, at, final = bases[length - 1], tree = 1 << final
    for letter in range(5):
        start[letter] = 0
    for index in range(length - 1):
        start[bases[index] + 1] += 1
    for letter in range(4):
        start[letter + 1] += start[letter]
        cursor[letter] = start[letter]
    for index in range(length - 1):
        edges[cursor[bases[index]]] = bases[index + 1]
        cursor[bases[index]] += 1
    for letter in range(4):
        if start[letter] == start[letter + 1]:
            continue
        at = letter
        while not tree >> at & 1:
            exits = start[at + 1] - start[at]
            last_exit[at] = start[at] + <Py_ssize_t> (draw(rng) % <uint64_t> exits)
            at = edges[last_exit[at]]
        at = letter
        while not tree >> at & 1:
            tree |= 1 << at
            at = edges[last_exit[at]]
    for letter in range(4):
        cursor[letter] = start[letter]
        exits = start[letter + 1] - start[letter]
        if exits and letter != final:
            exits -= 1
            index = start[letter] + exits
            edges[index], edges[last_exit[letter]] = edges[last_exit[letter]], edges[index]
        permute(edges + start[letter], exits, rng)
    for index in range(length - 1):
        bases[index + 1] = edges[cursor[bases[index]]]
        cursor[bases[index]] += 1


def shuffle_rows(const uint8_t[:, ::1] alignment, uint64_t seed, uint64_t first, Py_ssize_t count):
    """See shuffle.pyi."""
    cdef Py_ssize_t rows = alignment.shape[0], columns = alignment.shape[1]
    shuffles = np.tile(alignment, (count, 1, 1))
    cdef uint8_t[:, :, ::1] out = shuffles
    cdef uint8_t[::1] bases = np.empty(columns + 1, np.uint8)
    cdef uint8_t[::1] edges = np.empty(columns + 1, np.uint8)
    cdef int64_t[::1] places = np.empty(columns + 1, np.int64)
    cdef Py_ssize_t replicate, row, column, length, index
    cdef uint64_t rng
    cdef uint8_t code
    with nogil:
        for replicate in range(count):
            rng = stream_of(seed, first + replicate)
            for row in range(rows):
                length = 0
                for column in range(columns + 1):
                    code = alignment[row, column] if column < columns else UNKNOWN
                    if code < UNKNOWN:
                        bases[length], places[length] = code, column
                        length += 1
                    elif code != GAP and length:
                        euler_walk(&bases[0], length, &edges[0], &rng)
                        for index in range(length):
                            out[replicate, row, places[index]] = bases[index]
                        length = 0
    return shuffles


def map_alphabets(const uint8_t[:, ::1] alignment, uint64_t seed, uint64_t first, Py_ssize_t count):
    """See shuffle.pyi."""
    cdef Py_ssize_t rows = alignment.shape[0], columns = alignment.shape[1]
    shuffles = np.empty((count, rows, columns), np.uint8)
    cdef uint8_t[:, :, ::1] out = shuffles
    cdef uint8_t alphabet[4]
    cdef Py_ssize_t replicate, row, column
    cdef uint64_t rng
    cdef uint8_t code
    with nogil:
        for replicate in range(count):
            rng = stream_of(seed, first + replicate)
            for column in range(columns):
                for code in range(4):
                    alphabet[code] = code
                permute(alphabet, 4, &rng)
                for row in range(rows):
                    code = alignment[row, column]
                    out[replicate, row, column] = alphabet[code] if code < UNKNOWN else code
    return shuffles


# A row on its way from the real one. A row's end counts as an unknown base.
cdef struct Drift:
    int64_t excess[25]  # Each dinucleotide's count, less the real count.
    int64_t distance, squares  # Sums of the absolute and of the squared excesses.
    int64_t limit  # Of the distance.

# A row's letter in one column, and the cells that hold its neighbours in the ungapped row.
cdef struct Cell:
    Cell* before
    Cell* after
    int64_t code


cdef inline void recount(Drift* drift, int64_t word, int64_t step) noexcept nogil:
    cdef int64_t old = drift.excess[word]
    drift.excess[word] = old + step
    drift.distance += llabs(old + step) - llabs(old)
    drift.squares += 2 * old * step + 1


cdef inline int64_t replace(Cell* cell, int64_t code, Drift* drift) noexcept nogil:
    """Change one base, and return the rise in its row's squares."""
    cdef int64_t squares = drift.squares
    recount(drift, 5 * cell.before.code + cell.code, -1)
    recount(drift, 5 * cell.code + cell.after.code, -1)
    cell.code = code
    recount(drift, 5 * cell.before.code + code, 1)
    recount(drift, 5 * code + cell.after.code, 1)
    return drift.squares - squares


cdef inline int64_t renamed(int64_t code, uint64_t way) noexcept nogil:
    """One of the eight renamings of the bases under which a transition stays a transition."""
    return code ^ (way & 3) ^ (code & way >> 2 & 1) << 1


cdef inline int bases_in(const Cell* column, Py_ssize_t rows, uint64_t way) noexcept nogil:
    """A bit for each base that a column holds once it is renamed."""
    cdef int bases = 0
    cdef Py_ssize_t row
    for row in range(rows):
        if column[row].code < UNKNOWN:
            bases |= 1 << renamed(column[row].code, way)
    return bases


cdef void weigh_bases(
    const Cell* cells, Py_ssize_t rows, Py_ssize_t columns, double* weights
) noexcept nogil:
    """The log probability of each set of bases, were each drawn from the alignment's own."""
    cdef Py_ssize_t column
    cdef int base, bases
    cdef double counts[4]
    cdef double total = 4, weight
    for base in range(4):
        counts[base] = 1
    for column in range(columns):
        bases = bases_in(cells + column * rows, rows, 0)
        for base in range(4):
            counts[base] += bases >> base & 1
            total += bases >> base & 1
    weights[0] = 0
    for base in range(4):
        weight = log(counts[base] / total)
        for bases in range(1 << base):
            weights[bases | 1 << base] = weights[bases] + weight


cdef void try_move(
    Cell* one, Cell* other, uint64_t way, double heat, const double* weights,
    Py_ssize_t rows, Drift* drifts, uint8_t* saved,
) noexcept nogil:
    """Swap two columns, or rename one if they are the same. Undo it if it costs too much."""
    cdef Py_ssize_t row, reached = 0
    cdef int64_t rise = 0, code
    cdef bint within = True
    cdef double gain = 0
    if one == other:
        gain = weights[bases_in(one, rows, way)] - weights[bases_in(one, rows, 0)]
    while within and reached < rows:
        row, reached = reached, reached + 1
        saved[row] = code = one[row].code
        if code >= UNKNOWN:
            continue
        if one == other:
            rise += replace(one + row, renamed(code, way), drifts + row)
        elif code != other[row].code:
            rise += replace(one + row, other[row].code, drifts + row)
            rise += replace(other + row, code, drifts + row)
        within = drifts[row].distance <= drifts[row].limit
    if within and (
        rise <= heat * gain or rise <= heat * (gain - log(((way >> 3 & 0xFFFFFF) + 1) / 16777216.0))
    ):
        return
    for row in range(reached):
        if one[row].code != saved[row]:
            if one != other:
                replace(other + row, one[row].code, drifts + row)
            replace(one + row, saved[row], drifts + row)


cdef void lay_out(const uint8_t[:, ::1] alignment, Cell* cells) noexcept nogil:
    """Fill the cells column by column. One more, past the end, stands for the ends of the rows."""
    cdef Py_ssize_t rows = alignment.shape[0], columns = alignment.shape[1], row, column
    cdef Cell* end = cells + rows * columns
    cdef Cell* last
    cdef Cell* cell
    end.code = UNKNOWN
    for row in range(rows):
        last = end
        for column in range(columns):
            cell = cells + column * rows + row
            cell.code = alignment[row, column]
            if cell.code != GAP:
                cell.before, cell.after = last, end
                last.after = cell
                last = cell


def shuffle_multi(
    const uint8_t[:, ::1] alignment, const int64_t[::1] kinds, const int64_t[::1] limits,
    uint64_t seed, uint64_t first, Py_ssize_t count,
):
    """A Metropolis walk whose energy is the rows' mean squared error in dinucleotide counts.

    It starts hot, to leave the real alignment, and cools, to win its counts back. No step may
    pass a row's limit, so the limits hold however the walk ends. Renamings are weighted by the
    alignment's composition, or each shuffle would pull it towards 50% GC.
    """
    cdef Py_ssize_t rows = alignment.shape[0], columns = alignment.shape[1]
    if kinds.shape[0] != columns or limits.shape[0] != rows:
        raise ValueError("each column needs a kind, and each row a limit")
    shuffles = np.empty((count, rows, columns), np.uint8)
    cdef uint8_t[:, :, ::1] out = shuffles
    order = np.argsort(kinds, kind="stable").astype(np.int64)
    ranked = np.asarray(kinds)[order]
    # The columns of a column's kind are places[starts[column]:stops[column]].
    cdef const int64_t[::1] places = order
    cdef const int64_t[::1] starts = ranked.searchsorted(kinds, "left").astype(np.int64)
    cdef const int64_t[::1] stops = ranked.searchsorted(kinds, "right").astype(np.int64)
    cdef uint8_t[::1] cell_memory = np.empty((rows * columns + 1) * sizeof(Cell), np.uint8)
    cdef uint8_t[::1] drift_memory = np.empty((rows + 1) * sizeof(Drift), np.uint8)
    cdef uint8_t[::1] saved = np.empty(rows + 1, np.uint8)
    cdef Cell* cells = <Cell*> &cell_memory[0]
    cdef Drift* drifts = <Drift*> &drift_memory[0]
    cdef Py_ssize_t replicate, row, column, other, step
    cdef uint64_t rng, bits, peers
    cdef double left, heat
    cdef double weights[16]
    with nogil:
        for replicate in range(count):
            rng = stream_of(seed, first + replicate)
            lay_out(alignment, cells)
            weigh_bases(cells, rows, columns, weights)
            memset(drifts, 0, rows * sizeof(Drift))
            for row in range(rows):
                drifts[row].limit = 2 * limits[row]
            for step in range(MULTI_SWEEPS):
                left = 1 - (step + 1.0) / <double> MULTI_SWEEPS
                heat = rows * START_HEAT * left * left
                for column in range(columns):
                    bits = draw(&rng)
                    peers = stops[column] - starts[column]
                    # A column that draws itself is renamed, so one of a kind can still change.
                    other = places[starts[column] + <Py_ssize_t> ((bits >> 32) * peers >> 32)]
                    try_move(
                        cells + column * rows, cells + other * rows, bits, heat, weights,
                        rows, drifts, &saved[0],
                    )
            for row in range(rows):
                for column in range(columns):
                    out[replicate, row, column] = cells[column * rows + row].code
    return shuffles
