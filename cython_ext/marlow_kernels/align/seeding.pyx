"""Finding where proteins match a translated text: seeds, ungapped hits, and chains of hits."""

import numpy as np

from libc.math cimport log2
from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort

cdef extern from *:
    void __builtin_prefetch(const void*) noexcept nogil

cdef enum:
    # A word is a seed between two flanks, at four bits for each residue's class.
    SEED = 6
    FLANK = 4
    NO_CLASS = 15
    FLANK_MATCHES = 3
    DROP = 16
    WEAKEST_HIT = 38
    MOST_HITS = 1 << 15
    DIAGONALS = 1 << 12
    LOOK_BACK = 48
    MOST_CHAINS = 24
    BIN = 32
    # So many seeds wait for the memory together.
    AT_ONCE = 256

cdef struct Seed:
    # Its row is first that of its bucket, and then its own.
    uint32_t row, at, flanks

cdef struct Hit:
    int32_t at, first, length, score

cdef struct Link:
    int32_t score, hit, before


cdef inline uint32_t bucket_of(uint64_t word, int bits) noexcept nogil:
    return <uint32_t>((word >> 4 * FLANK & 0xFFFFFF) * 2654435761U) >> (32 - bits)


cdef inline uint32_t flanks_of(uint64_t word) noexcept nogil:
    return <uint32_t>((word >> 4 * (FLANK + SEED) & 0xFFFF) << 16 | word & 0xFFFF)


cdef inline int differing(uint32_t a, uint32_t b) noexcept nogil:
    a ^= b
    a |= a >> 2
    return <uint32_t>(((a | a >> 1) & 0x11111111U) * 0x11111111U) >> 28


cdef inline bint is_seed(uint64_t word) noexcept nogil:
    """It has no stop or unknown residue."""
    word >>= 4 * FLANK
    word &= word >> 2
    return not word & word >> 1 & 0x111111


cdef inline bint is_varied(uint64_t word) noexcept nogil:
    """Its seed has three classes or more."""
    cdef uint32_t seen = 0
    cdef int k
    for k in range(FLANK, FLANK + SEED):
        seen |= 1 << (word >> 4 * k & 15)
    seen &= seen - 1
    return seen & (seen - 1) != 0


cdef int by_place(const void* a, const void* b) noexcept nogil:
    return (<Hit*>a).at - (<Hit*>b).at or (<Hit*>a).first - (<Hit*>b).first


cdef int by_score(const void* a, const void* b) noexcept nogil:
    return (<Link*>b).score - (<Link*>a).score or (<Link*>a).hit - (<Link*>b).hit


cdef class SeedIndex:
    cdef const uint8_t[::1] text, classes
    cdef const int8_t[:, ::1] scores
    cdef const int32_t[::1] borders
    cdef uint32_t[::1] buckets
    cdef uint32_t[:, ::1] entries
    cdef int bits, step
    cdef uint32_t commonest

    def __init__(self, text, int step, borders, classes, scores):
        self.text, self.step, self.borders = text, step, borders
        self.classes, self.scores = classes, scores
        self.bits = min(max(len(text).bit_length() - 2, 8), 22)
        self.commonest = 100 + len(text) // 40_000
        counts = np.zeros((1 << self.bits) + 2, np.uint32)
        self.buckets = counts
        with nogil:
            self.enter(False)
        np.cumsum(counts, out=counts)
        self.entries = np.empty((counts[len(counts) - 1], 2), np.uint32)
        with nogil:
            self.enter(True)

    cdef void enter(self, bint counted) noexcept nogil:
        """Count each bucket's seeds, or file them, which leaves `buckets` holding their starts."""
        cdef Py_ssize_t frame, at
        cdef uint64_t word
        cdef Seed[AT_ONCE] seeds
        cdef int count
        for frame in range(self.step):
            word, at = ~(<uint64_t>0), frame
            while at < self.text.shape[0]:
                count = 0
                while count < AT_ONCE and at < self.text.shape[0]:
                    word = word << 4 | self.classes[self.text[at]]
                    seeds[count] = Seed(
                        bucket_of(word, self.bits),
                        at - self.step * (FLANK + SEED // 2),
                        flanks_of(word),
                    )
                    __builtin_prefetch(&self.buckets[seeds[count].row + 1])
                    count += is_seed(word)
                    at += self.step
                self.file(seeds, count, counted)

    cdef inline void file(self, Seed* seeds, int count, bint counted) noexcept nogil:
        cdef int n
        cdef uint32_t* next_row = &self.buckets[1 if counted else 2]
        for n in range(count):
            next_row[seeds[n].row] += 1
            if counted:
                seeds[n].row = next_row[seeds[n].row] - 1
                __builtin_prefetch(&self.entries[seeds[n].row, 0])
        for n in range(count if counted else 0):
            self.entries[seeds[n].row, 0] = seeds[n].at
            self.entries[seeds[n].row, 1] = seeds[n].flanks

    def chains(
        self, const uint8_t[::1] residues, const Py_ssize_t[::1] ends, int weakest, int longest_gap
    ):
        cdef int32_t[:, ::1] hits = np.empty((MOST_HITS, 4), np.int32)
        cdef int32_t[:, ::1] links = np.empty((2 * MOST_HITS, 3), np.int32)
        cdef Py_ssize_t[:, ::1] reached = np.zeros((DIAGONALS, 2), np.intp)
        cdef int32_t[:, ::1] found = np.empty((2 * MOST_HITS, 6), np.int32)
        cdef Py_ssize_t protein = 0, rows
        cdef int count
        parts = [np.empty((0, 6), np.int32)]
        while protein < ends.shape[0] - 1:
            rows = 0
            with nogil:
                while protein < ends.shape[0] - 1 and rows < MOST_HITS:
                    count = self.find_hits(
                        residues, ends[protein], ends[protein + 1], <Hit*>&hits[0, 0], reached
                    )
                    self.link(<Hit*>&hits[0, 0], count, <Link*>&links[0, 0], longest_gap)
                    rows = best_chains(
                        <Hit*>&hits[0, 0], count, <Link*>&links[0, 0], weakest, protein, found, rows
                    )
                    protein += 1
            parts.append(np.array(found[:rows]))
        return np.concatenate(parts)

    cdef int find_hits(
        self, const uint8_t[::1] residues, Py_ssize_t start, Py_ssize_t end, Hit* hits,
        Py_ssize_t[:, ::1] reached,
    ) noexcept nogil:
        cdef uint64_t word = ~(<uint64_t>0)
        cdef uint32_t bucket, flanks, row
        cdef Py_ssize_t i, middle, at, diagonal, slot
        cdef int count = 0, left, right, score
        for i in range(start, end + FLANK):
            word = word << 4 | (self.classes[residues[i]] if i < end else NO_CLASS)
            if not (is_seed(word) and is_varied(word)):
                continue
            bucket, flanks = bucket_of(word, self.bits), flanks_of(word)
            if self.buckets[bucket + 1] - self.buckets[bucket] > self.commonest:
                continue
            middle = i - FLANK - SEED // 2
            for row in range(self.buckets[bucket], self.buckets[bucket + 1]):
                if differing(flanks, self.entries[row, 1]) > 2 * FLANK - FLANK_MATCHES:
                    continue
                at = self.entries[row, 0]
                diagonal = at - self.step * (middle - start)
                slot = diagonal & (DIAGONALS - 1)
                if reached[slot, 0] == diagonal and reached[slot, 1] > middle:
                    continue
                score = self.extend(&residues[middle], at, 1, end - middle, &right)
                score += self.extend(
                    &residues[middle - 1], at - self.step, -1, middle - start, &left
                )
                if score >= WEAKEST_HIT and count < MOST_HITS:
                    reached[slot, 0], reached[slot, 1] = diagonal, middle + right
                    hits[count] = Hit(
                        at - self.step * left, middle - start - left, left + right, score
                    )
                    count += 1
        qsort(hits, count, sizeof(Hit), by_place)
        return count

    cdef inline int extend(
        self, const uint8_t* residue, Py_ssize_t at, int way, Py_ssize_t most, int* length
    ) noexcept nogil:
        cdef int k = 0, score = 0, best = 0
        length[0] = 0
        while k < most and score > best - DROP and 0 <= at < self.text.shape[0]:
            score += self.scores[residue[way * k], self.text[at]]
            k += 1
            at += way * self.step
            if score > best:
                best, length[0] = score, k
        return best

    cdef void link(self, Hit* hits, int count, Link* links, int longest_gap) noexcept nogil:
        """The best chain that ends in each hit."""
        cdef int a, b, skipped, overlap, gap, unmatched, score
        cdef Py_ssize_t piece = 0, beyond, between
        for b in range(count):
            beyond = self.borders.shape[0]
            while beyond - piece > 1:
                between = (piece + beyond) // 2
                if self.borders[between] <= hits[b].at:
                    piece = between
                else:
                    beyond = between
            links[b] = Link(hits[b].score, b, -1)
            skipped = 0
            for a in range(b - 1, max(b - LOOK_BACK, 0) - 1, -1):
                if hits[a].at < max(self.borders[piece], hits[b].at - longest_gap):
                    break
                unmatched = hits[b].first - hits[a].first - hits[a].length
                gap = hits[b].at - hits[a].at - self.step * hits[a].length
                overlap = max(0, -unmatched, -gap // self.step)
                if overlap < min(hits[a].length, hits[b].length) - 4:
                    score = links[a].score + hits[b].score - skipped
                    score -= overlap * max(
                        hits[a].score // hits[a].length, hits[b].score // hits[b].length, 2
                    )
                    gap -= self.step * unmatched
                    score -= <int>(2.5 * log2(8 + abs(gap))) + max(gap // 2000, -gap // 6)
                    if score > links[b].score:
                        links[b] = Link(score, b, a)
                # Passing over a hit is how a chain would join the halves of two tandem copies.
                if hits[a].at + self.step * hits[a].length < hits[b].at:
                    skipped += hits[a].score // 2


cdef Py_ssize_t best_chains(
    Hit* hits, int count, Link* links, int weakest, int protein, int32_t[:, ::1] found,
    Py_ssize_t rows,
) noexcept nogil:
    """Add the chains, best first, to `found`. A hit is used once, and then loses its length."""
    cdef Link* ranked = links + count
    cdef int k, hit, size, score, row, chains = 0
    for k in range(count):
        ranked[k] = links[k]
    qsort(ranked, count, sizeof(Link), by_score)
    for k in range(count):
        if ranked[k].score < weakest:
            break
        # Chains within a tenth of the best are of copies, and each copy needs its own.
        if chains >= MOST_CHAINS and 10 * ranked[k].score < 9 * ranked[0].score:
            break
        hit, size = ranked[k].hit, 0
        while hit >= 0 and hits[hit].length:
            hit, size = links[hit].before, size + 1
        score = ranked[k].score - (links[hit].score if hit >= 0 else 0)
        if score < weakest:
            continue
        hit = ranked[k].hit
        for row in range(size - 1, -1, -1):
            found[rows + row, 0], found[rows + row, 1], found[rows + row, 2] = protein, score, row
            found[rows + row, 3], found[rows + row, 4] = hits[hit].at, hits[hit].first
            found[rows + row, 5], hits[hit].length = hits[hit].length, 0
            hit = links[hit].before
        rows += size
        chains += 1
    return rows


def leading(const int32_t[:, ::1] hits, const Py_ssize_t[::1] heads, Py_ssize_t length, int depth):
    cdef uint8_t[::1] covered = np.zeros(length // BIN + 1, np.uint8)
    kept = np.zeros(hits.shape[0], np.uint8)
    cdef uint8_t[::1] keep = kept
    cdef Py_ssize_t k, row, end, at, bins, free
    with nogil:
        for k in range(heads.shape[0]):
            end, bins, free = heads[k], 0, 0
            while end < hits.shape[0] and (end == heads[k] or hits[end, 2]):
                for at in range(hits[end, 3] // BIN, (hits[end, 3] + 3 * hits[end, 5]) // BIN):
                    bins += 1
                    free += covered[at] < depth
                end += 1
            if 3 * free < bins:
                continue
            for row in range(heads[k], end):
                keep[row] = True
                for at in range(hits[row, 3] // BIN, (hits[row, 3] + 3 * hits[row, 5]) // BIN):
                    covered[at] += covered[at] < depth
    return kept.view(bool)
