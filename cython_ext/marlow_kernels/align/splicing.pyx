"""Aligning a protein across introns, between and beyond the hits of a chain."""

import numpy as np

from libc.stdint cimport int8_t, int32_t, uint8_t

cdef enum:
    A, C, G, T

cdef enum:
    METHIONINE = 12
    UNKNOWN = 20
    STOP = 21
    NEVER = -(1 << 28)
    GAP_OPEN = 11
    FRAMESHIFT = 20
    INTRON = 24
    SHORTEST_INTRON = 20
    # An intron costs a point for each 2 ** this many bases.
    INTRON_SCALE = 8
    END_BONUS = 12
    # Ungapped hits run on into introns by chance, so their ends are aligned again.
    TRIM = 9
    END_RESIDUES = 70
    END_BASES = 900
    MOST_CELLS = 1 << 22
    MOST_BASES = 1 << 18
    # Each row begins with cells that cannot be reached, which spares the inner loop its checks.
    PAD = 5

cdef enum Free:
    NEITHER, START, END

cdef struct Site:
    int32_t at, score


cdef class SplicedAligner:
    cdef const uint8_t[::1] bases, text, code
    cdef const int8_t[:, ::1] scores
    cdef int32_t[::1] cells, inserted, deleted
    cdef int32_t[:, ::1] sites, placed
    cdef Site* donors
    cdef Site* acceptors
    cdef int donor_count, acceptor_count
    # The rectangle in hand: its first base and residue, and its last column.
    cdef int left, top, width
    cdef const uint8_t[::1] protein

    def __init__(self, bases, text, code, scores):
        self.bases, self.text, self.code, self.scores = bases, text, code, scores
        self.cells = np.empty(MOST_CELLS, np.int32)
        self.inserted, self.deleted = np.empty((2, MOST_BASES + PAD + 1), np.int32)
        self.sites = np.empty((2 * MOST_BASES, 2), np.int32)
        self.donors = <Site*>&self.sites[0, 0]
        self.acceptors = self.donors + MOST_BASES

    def align(self, const uint8_t[::1] protein, const int32_t[:, :] hits, int start, int end):
        placed = np.zeros((protein.shape[0], 4), np.int32)
        self.protein, self.placed = protein, placed
        cdef int k, i, first, last, at, middle, rows, done = -1, reached = 0
        with nogil:
            for k in range(hits.shape[0]):
                first, last = hits[k, 1], hits[k, 1] + hits[k, 2]
                middle = (first + last) // 2
                if k:
                    first = max(first, hits[k - 1, 1] + hits[k - 1, 2])
                if k + 1 < hits.shape[0]:
                    last = min(last, hits[k + 1, 1])
                first, last = min(first + TRIM, middle), max(last - TRIM, middle + 1)
                at = hits[k, 0] + 3 * (first - hits[k, 1])
                if done < 0:
                    rows = min(first, END_RESIDUES)
                    self.fill_in(first - rows, first, max(start, at - reach(rows)), at, START)
                elif first < done or at < reached:
                    continue
                else:
                    self.fill_in(done, first, reached, at, NEITHER)
                for i in range(first, last):
                    self.place(i, at + 3, self.text[at], 0, 0)
                    at += 3
                done, reached = last, at
            if done >= 0:
                rows = min(protein.shape[0] - done, END_RESIDUES)
                self.fill_in(done, done + rows, reached, min(end, reached + reach(rows)), END)
        return placed

    cdef inline void place(self, int i, int end, int residue, int donor, int acceptor) noexcept nogil:
        self.placed[i, 0], self.placed[i, 1] = end, residue
        self.placed[i, 2], self.placed[i, 3] = donor, acceptor

    cdef inline int32_t* row(self, int i) noexcept nogil:
        return &self.cells[i * (self.width + 1 + PAD) + PAD]

    cdef void fill_in(self, int top, int bottom, int left, int right, Free free) noexcept nogil:
        """Cell (i, j) is the best score of i residues, the last of which ends at base j."""
        cdef int i, j, score, rows = bottom - top, width = right - left
        cdef int best = NEVER, last_row = rows, last_column = width
        cdef int32_t* cells
        if not 0 <= width <= MOST_BASES or rows + 1 > MOST_CELLS // (width + 1 + PAD):
            return
        self.left, self.top, self.width = left, top, width
        self.find_sites()
        cells = self.row(0)
        for j in range(-PAD, width + 1):
            cells[j] = self.inserted[j + PAD] = self.deleted[j + PAD] = NEVER
            if j >= 0 and free == START:
                cells[j] = END_BONUS * (top == 0 and self.text[left + j] == METHIONINE)
        cells[0] = max(cells[0], 0)
        for i in range(1, rows + 1):
            self.add_codons(i, 0 if free == START else NEVER)
            self.add_introns(i)
        if free == END:
            for i in range(rows + 1):
                cells = self.row(i)
                for j in range(width + 1):
                    score = cells[j]
                    if top + i == self.protein.shape[0] and self.text[left + j] == STOP:
                        score += END_BONUS
                    if score > best:
                        best, last_row, last_column = score, i, j
        if self.row(last_row)[last_column] > NEVER // 2:
            self.trace(last_row, last_column, free)

    cdef void find_sites(self) noexcept nogil:
        cdef const uint8_t* b
        cdef const uint8_t* last
        cdef int j, k, score
        self.donor_count = self.acceptor_count = 0
        for j in range(self.width + 1):
            b = &self.bases[self.left + j]
            last = b - 3
            if j + SHORTEST_INTRON <= self.width and b[0] == G and (b[1] == T or b[1] == C):
                score = 3 * (b[2] == A or b[2] == G) + 2 * (b[3] == A) + 3 * (b[4] == G)
                score += (b[5] == T) + 3 * (last[2] == G) + (last[1] == A) - 10 * (b[1] == C)
                if score >= 0:
                    self.donors[self.donor_count] = Site(j, score - INTRON + (j >> INTRON_SCALE))
                    self.donor_count += 1
            if j >= SHORTEST_INTRON and last[1] == A and last[2] == G:
                score = 0 if last[0] == C or last[0] == T else -4 if last[0] == A else -9
                for k in range(5, 15):
                    score -= 3 * (b[-k] == A and b[1 - k] == G)
                self.acceptors[self.acceptor_count] = Site(j, score - (j >> INTRON_SCALE))
                self.acceptor_count += 1

    cdef void add_codons(self, int i, int floor) noexcept nogil:
        cdef int32_t* above = self.row(i - 1)
        cdef int32_t* cells = self.row(i)
        cdef int32_t* inserted = &self.inserted[PAD]
        cdef int32_t* deleted = &self.deleted[PAD]
        cdef const int8_t* scores = &self.scores[self.protein[self.top + i - 1], 0]
        cdef const uint8_t* text = &self.text[self.left - 3]
        cdef int j, before, gap
        for j in range(-PAD, 0):
            cells[j] = NEVER
        for j in range(self.width + 1):
            deleted[j] = max(above[j - 3] - GAP_OPEN, deleted[j - 3]) - 1
            inserted[j] = gap = max(above[j] - GAP_OPEN, inserted[j]) - 1
            before = max(above[j - 4], above[j - 5]) - FRAMESHIFT
            before = max(before, above[j - 3], deleted[j - 3])
            # A codon that has lost a base still stands for its residue.
            gap = max(gap, above[j - 2] - FRAMESHIFT)
            cells[j] = max(before + scores[text[j]], gap, floor)

    cdef inline int split_codon(self, int donor, int acceptor, int phase) noexcept nogil:
        """The residue of a codon that has `phase` bases before an intron."""
        cdef int k, base, codon = 0
        for k in range(-phase, 3 - phase):
            base = self.bases[self.left + k + (donor if k < 0 else acceptor)]
            if base > T:
                return UNKNOWN
            codon = 4 * codon + base
        return self.code[codon]

    cdef void add_introns(self, int i) noexcept nogil:
        """In each phase, an acceptor is tried with the best donor before it."""
        cdef int32_t* above = self.row(i - 1)
        cdef int32_t* cells = self.row(i)
        cdef const int8_t* scores = &self.scores[self.protein[self.top + i - 1], 0]
        cdef int a, d = 0, phase, score, at, j
        cdef int[3] best, donor
        best[0] = best[1] = best[2] = NEVER
        for a in range(self.acceptor_count):
            at = self.acceptors[a].at
            while d < self.donor_count and self.donors[d].at + SHORTEST_INTRON <= at:
                for phase in range(3):
                    score = above[self.donors[d].at - phase] + self.donors[d].score
                    if score > best[phase]:
                        best[phase], donor[phase] = score, self.donors[d].at
                d += 1
            for phase in range(3):
                j, score = at + 3 - phase, best[phase] + self.acceptors[a].score
                if j <= self.width and best[phase] > NEVER and score + 11 > cells[j]:
                    score += scores[self.split_codon(donor[phase], at, phase)]
                    cells[j] = max(cells[j], score)

    cdef void trace(self, int i, int j, Free free) noexcept nogil:
        """Walk back, finding for each cell a move that explains its score."""
        cdef int score, k, before
        while i > 0 and j >= 0:
            score = self.row(i)[j]
            if free == START and score == 0:
                return
            before = self.trace_codon(i, j)
            if before < 0:
                before = self.trace_intron(i, j)
            if before < 0 and self.row(i - 1)[j - 2] - FRAMESHIFT == score:
                before = j - 2
            if before >= 0:
                i, j = i - 1, before
                continue
            k = 1
            while k < i and self.row(i - k)[j] - GAP_OPEN - k != score:
                k += 1
            i -= k

    cdef int trace_codon(self, int i, int j) noexcept nogil:
        cdef int residue = self.text[self.left + j - 3], skipped, cost
        cdef int score = self.row(i)[j] - self.scores[self.protein[self.top + i - 1], residue]
        cdef int32_t* above = self.row(i - 1)
        for skipped in range(j - 2):
            if skipped < 3:
                cost = FRAMESHIFT if skipped else 0
            elif skipped % 3:
                continue
            else:
                cost = GAP_OPEN + skipped // 3
            if above[j - 3 - skipped] - cost == score:
                self.place(self.top + i - 1, self.left + j, residue, 0, 0)
                return j - 3 - skipped
        return -1

    cdef int trace_intron(self, int i, int j) noexcept nogil:
        cdef int a, d, at, donor, phase, residue, score
        for a in range(self.acceptor_count):
            at = self.acceptors[a].at
            phase = at + 3 - j
            if not 0 <= phase < 3:
                continue
            for d in range(self.donor_count - 1, -1, -1):
                donor = self.donors[d].at
                if donor + SHORTEST_INTRON > at:
                    continue
                residue = self.split_codon(donor, at, phase)
                score = self.row(i - 1)[donor - phase] + self.donors[d].score
                score += self.scores[self.protein[self.top + i - 1], residue]
                if score + self.acceptors[a].score == self.row(i)[j]:
                    self.place(
                        self.top + i - 1, self.left + j, residue, self.left + donor, self.left + at
                    )
                    return donor - phase
        return -1


cdef inline int reach(int residues) noexcept nogil:
    """How far to look for a protein's end. A few residues could not vouch for another exon."""
    return 3 * residues + (END_BASES if residues > TRIM + 2 else 30)
