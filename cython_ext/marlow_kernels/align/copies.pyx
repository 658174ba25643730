"""Finding where a genome matches a library of repeats, without gaps."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t

import numpy as np

cdef extern from *:
    void __builtin_prefetch(const void*) noexcept nogil

cdef enum:
    UNKNOWN = 4
    # A word has 32 bases, at two bits each: a seed of 20 between flanks of 6.
    WORD = 32
    FLANK_MISMATCHES = 5
    FULLEST_BUCKET = 64
    DIAGONALS = 1 << 14
    BATCH = 256
    DROP = 60

# The low bit of a base is the same after a transition, the commonest change in a repeat. So the
# seed 1T10T1T1T01T1T01T1T1 asks for 9 bases, and for 8 more but for transitions.
cdef uint64_t SEED = 0b1101110001110111010011011101001101110111ULL << 12


cdef struct Entry:
    uint32_t end, flanks


cdef inline uint32_t flanks_of(uint64_t word) noexcept nogil:
    return <uint32_t>(word >> 52 << 12 | word & 0xFFF)


cdef inline uint32_t bucket_of(uint64_t word, int bits) noexcept nogil:
    return <uint32_t>((word & SEED) * 0x9E3779B97F4A7C15ULL >> 64 - bits)


cdef inline int mismatches(uint32_t a, uint32_t b) noexcept nogil:
    a ^= b
    a = (a | a >> 1) & 0x555555
    a = (a + (a >> 2)) & 0x333333
    return <uint32_t>(a * 0x111111) >> 20 & 15


cdef class Index:
    cdef const uint8_t[::1] library
    cdef const int8_t[:, ::1] scores
    cdef uint32_t[::1] first
    cdef uint32_t[:, ::1] entries
    cdef int bits

    def __init__(self, const uint8_t[::1] library, const int8_t[:, ::1] scores):
        if not 0 < library.shape[0] < 1 << 31 or np.max(library) > UNKNOWN + 1:
            raise ValueError("a library has codes up to 5, and under 2**31 of them")
        if scores.shape[0] != UNKNOWN + 2 or scores.shape[1] != UNKNOWN + 2:
            raise ValueError("the scores must be 6 by 6")
        self.library, self.scores = library, scores
        self.bits = min(max(int(library.shape[0]).bit_length(), 10), 28)
        self.first = np.zeros((1 << self.bits) + 2, np.uint32)
        self.entries = np.empty((library.shape[0], 2), np.uint32)
        cdef Py_ssize_t i
        with nogil:
            self._add(False)
            for i in range(2, self.first.shape[0]):
                self.first[i] += self.first[i - 1]
            self._add(True)

    cdef void _add(self, bint is_counted) noexcept nogil:
        """First to count each bucket's words, then to place them."""
        cdef Py_ssize_t i, known = 0
        cdef uint64_t word = 0
        cdef uint32_t* place
        for i in range(self.library.shape[0]):
            word = word << 2 | self.library[i] & 3
            known = known + 1 if self.library[i] < UNKNOWN else 0
            if known >= WORD:
                place = &self.first[bucket_of(word, self.bits) + 2 - is_counted]
                if is_counted:
                    self.entries[place[0], 0], self.entries[place[0], 1] = i + 1, flanks_of(word)
                place[0] += 1

    def matches(self, const uint8_t[::1] bases, int step, int weakest):
        if step < 1 or bases.shape[0] >= 1 << 31 or np.max(bases, initial=0) > UNKNOWN + 1:
            raise ValueError("a stretch has codes up to 5, and under 2**31 of them")
        cdef int32_t[:, ::1] found = np.empty((1024 + bases.shape[0] // 16, 5), np.int32)
        cdef int64_t[:, ::1] reached = np.zeros((DIAGONALS, 2), np.int64)
        cdef Py_ssize_t count = 0, start = 0
        with nogil:
            while start < bases.shape[0]:
                if count + BATCH * FULLEST_BUCKET > found.shape[0]:
                    with gil:
                        found = np.resize(found, (2 * count + BATCH * FULLEST_BUCKET, 5))
                count = self._search(bases, start, step, weakest, reached, found, count)
                start += BATCH
        return np.array(found[:count])

    cdef Py_ssize_t _search(
        self,
        const uint8_t[::1] bases,
        Py_ssize_t start,
        int step,
        int weakest,
        int64_t[:, ::1] reached,
        int32_t[:, ::1] found,
        Py_ssize_t count,
    ) noexcept nogil:
        """From the words that end in one batch. Memory is asked for them all before any is used."""
        cdef uint32_t[BATCH] buckets, flanks, ends
        cdef Py_ssize_t i, n, words = 0, known = 0, wait = (step - start % step) % step
        cdef uint64_t word = 0
        cdef const uint32_t* first = &self.first[0]
        cdef const Entry* entries = <const Entry*>&self.entries[0, 0]
        cdef int64_t diagonal
        cdef int64_t* last
        for i in range(max(start - WORD, 0), min(start + BATCH, bases.shape[0])):
            word = word << 2 | bases[i] & 3
            known = known + 1 if bases[i] < UNKNOWN else 0
            if i == start + wait:
                wait += step
                if known >= WORD:
                    buckets[words], flanks[words] = bucket_of(word, self.bits), flanks_of(word)
                    __builtin_prefetch(first + buckets[words])
                    ends[words], words = i + 1, words + 1
        for n in range(words):
            __builtin_prefetch(entries + first[buckets[n]])
        for n in range(words):
            if first[buckets[n] + 1] - first[buckets[n]] > FULLEST_BUCKET:
                continue
            for i in range(first[buckets[n]], first[buckets[n] + 1]):
                if mismatches(entries[i].flanks, flanks[n]) > FLANK_MISMATCHES:
                    continue
                diagonal = <int64_t>entries[i].end - ends[n]
                last = &reached[diagonal & DIAGONALS - 1, 0]
                if last[0] != diagonal or last[1] < ends[n] - WORD // 2:
                    self._extend(bases, ends[n] - WORD // 2, diagonal, &found[count, 0])
                    last[0], last[1] = diagonal, found[count, 0] + found[count, 2]
                    count += found[count, 3] >= weakest
        return count

    cdef void _extend(
        self, const uint8_t[::1] bases, Py_ssize_t middle, int64_t diagonal, int32_t* match
    ) noexcept nogil:
        cdef const uint8_t* ours = &bases[0]
        cdef const uint8_t* theirs = &self.library[0] + diagonal
        cdef const int8_t* scores = &self.scores[0, 0]
        cdef Py_ssize_t i, start = middle, end = middle
        cdef int score = 0, best = 0, differing = 0
        for i in range(middle, min(bases.shape[0], self.library.shape[0] - diagonal)):
            score += scores[(UNKNOWN + 2) * ours[i] + theirs[i]]
            end, best = i + 1 if score > best else end, max(score, best)
            if score < best - DROP:
                break
        score = best
        for i in range(middle - 1, max(0, -diagonal) - 1, -1):
            score += scores[(UNKNOWN + 2) * ours[i] + theirs[i]]
            start, best = i if score > best else start, max(score, best)
            if score < best - DROP:
                break
        for i in range(start, end):
            differing += ours[i] != theirs[i]
        match[0], match[1], match[2] = start, start + diagonal, end - start
        match[3], match[4] = best, differing


def vote(int32_t[:, ::1] votes, const uint8_t[::1] bases, const int32_t[:, ::1] matches):
    cdef Py_ssize_t n, i
    table = np.asarray(matches)
    if votes.shape[1] != UNKNOWN or table.shape[1] < 3 or table[:, :3].min(initial=0) < 0:
        raise ValueError("votes have four columns, and a match three that are not negative")
    if (table[:, :2] + table[:, 2:3].astype(np.int64) > [bases.shape[0], votes.shape[0]]).any():
        raise ValueError("a match lies outside its sequences")
    with nogil:
        for n in range(matches.shape[0]):
            for i in range(matches[n, 2]):
                if bases[matches[n, 0] + i] < UNKNOWN:
                    votes[matches[n, 1] + i, bases[matches[n, 0] + i]] += 1
