/* Zuker's recursion, energies only, on one alignment per vector lane. A sequence is an alignment
   of one row. This file is compiled once per instruction set, with FOLD naming its entry point.

     V(i,j) = min(hairpin, interior loop + V(k,l), multiloop + S(i+1,j-1)) - covariation
     S(i,j) = min over k of M(i,k) + M(k+1,j)
     M(i,j) = min(V(i,j) + branch, M(i+1,j), M(i,j-1), S(i,j))
     F(i)   = min(F(i+1), V(i,j) + exterior + F(j+1))

   Unpaired bases of a multiloop are free in both Turner models. Terms that depend on the bases are
   looked up lane by lane, only where i and j can pair; all minimising is done on whole vectors. */
#include <stdlib.h>
#include <string.h>

#include "lanes.h"
#include "zuker.h"

#define INLINE static inline __attribute__((always_inline))

enum { GAP = 5, OTHER_PAIR = 6, MIN_SPAN = 4, RING = MAX_LOOP + 2, NEVER = INT16_MAX };

/* NEVER is only a large penalty. A structure that pays it joins two real ones, and can beat both
   only at an energy near -NEVER. This margin per row is more than the loops at the joint cost. */
enum { MARGIN = 3000 };

/* RNAalifold's constants. */
enum { SHORT_HAIRPIN = 600, MIN_COVARIATION = -200 };

static const uint8_t PAIR_TYPE[5][5] = {
    {6, 6, 6, 6, 6}, {6, 6, 6, 6, 4}, {6, 6, 6, 0, 6}, {6, 6, 1, 6, 2}, {6, 5, 6, 3, 6}};
static const uint8_t PARTNERS[5] = {0, 1 << 4, 1 << 3, 1 << 2 | 1 << 4, 1 << 1 | 1 << 3};
/* In how many bases two pair types differ. */
static const uint8_t DISTANCE[7][7] = {{0, 2, 2, 1, 2, 2}, {2, 0, 1, 2, 2, 2}, {2, 1, 0, 2, 1, 2},
                                       {1, 2, 2, 0, 2, 1}, {2, 2, 1, 2, 0, 2}, {2, 2, 2, 1, 2, 0}};

/* One column of one row. */
typedef struct {
    Lanes bit, partners;                             /* of its base, as sets; empty for N or a gap */
    uint8_t base[LANES], next[LANES], previous[LANES]; /* neighbours skip gaps */
    uint8_t ungapped[LANES];                         /* the row's base of this rank */
} Column;

/* What the loops of a pair cost in each lane. */
typedef struct {
    Lanes hairpin, multiloop, branch, exterior, covariation, forbidden;
    Lanes outer[SMALL], inner[SMALL], small[3][3];
    /* With gaps, rows differ in the shape of a loop, so their terms are also kept apart. */
    Lanes row_outer[MAX_ROWS][SMALL];
    uint8_t key[MAX_ROWS][LANES];
} Pair;

typedef struct {
    const Tables *tables;
    int columns, stride;
    Column *column; /* [columns][rows] */
    int *before;    /* [columns + 1][rows]: bases to the left of a column */
    /* Rings, which keep the last RING values of i. */
    Lanes *paired;             /* V */
    Lanes *enclosed[SMALL];    /* V + its term as the inner pair of a loop of each shape */
    Lanes *row_inner;          /* [SMALL][rows][cell]: those terms alone; only with gaps */
    uint8_t (*inner_key)[LANES]; /* [cell][rows] */
    uint32_t *pairable;
    Lanes *by_size;                        /* [i + j][size]: see generic_loops */
    Lanes *multi, *multi_row, *split, *suffix; /* M by j then i; M(i,.); S(i+1,.); F */
} Batch;

INLINE int cell(const Batch *b, int i, int j) { return (i & (RING - 1)) * b->stride + j; }

INLINE int bases_between(const Batch *b, int rows, int row, int i, int j) {
    return b->before[j * rows + row] - b->before[(i + 1) * rows + row];
}

INLINE int key_of(const Column *first, const Column *second, int lane) {
    return PAIR_TYPE[first->base[lane]][second->base[lane]] * 25 + first->next[lane] * 5 +
           second->previous[lane];
}

/* Lanes without an alignment hold only N, and so cost no lookups. */
static void load(Batch *b, const uint8_t *codes, int count, int rows) {
    int n = b->columns;
    memset(b->column, 0, sizeof(Column) * n * rows);
    for (int lane = 0; lane < count; lane++)
        for (int row = 0; row < rows; row++, codes += n) {
            for (int i = 0, last = 0, rank = 0; i < n; i++) {
                Column *c = &b->column[i * rows + row];
                int base = codes[i] < 4 ? codes[i] + 1 : 0;
                c->base[lane] = base;
                c->bit[lane] = base ? 1 << base : 0;
                c->partners[lane] = PARTNERS[base];
                c->previous[lane] = last;
                if (codes[i] != GAP) b->column[rank++ * rows + row].ungapped[lane] = last = base;
            }
            for (int i = n - 1, last = 0; i >= 0; i--) {
                Column *c = &b->column[i * rows + row];
                c->next[lane] = last;
                if (codes[i] != GAP) last = c->base[lane];
            }
        }
}

/* Columns may pair if under half of the rows object; two gaps or Ns are half an objection. */
INLINE uint32_t candidates(const Column *left, const Column *right, int rows) {
    Lanes objections = {0};
    for (int row = 0; row < rows; row++) {
        Lanes unpaired = (left[row].bit & right[row].partners) == 0;
        objections += (unpaired & 2) + ((left[row].bit | right[row].bit) == 0);
    }
    return true_lanes(objections < all(rows));
}

INLINE int covariation(const Column *left, const Column *right, int rows, int lane) {
    int types[MAX_ROWS], changes = 0, penalty = 0;
    for (int row = 0; row < rows; row++) {
        int first = left[row].base[lane], second = right[row].base[lane];
        types[row] = PAIR_TYPE[first][second];
        if (types[row] == OTHER_PAIR) penalty += first | second ? 100 : 25;
        for (int other = 0; other < row; other++) changes += DISTANCE[types[row]][types[other]];
    }
    return (100 * changes - rows * penalty) / rows;
}

INLINE int hairpin(const Batch *b, int rows, int row, int i, int size, int key, int lane) {
    const Tables *t = b->tables;
    if (size < 3) return SHORT_HAIRPIN;
    if (size <= 6 && size != 5) {
        int start = b->before[i * rows + row], word = 0, known = start + size + 2 <= b->columns;
        for (int k = start; known && k < start + size + 2; k++) {
            int base = b->column[k * rows + row].ungapped[lane];
            known = base;
            word = word * 4 + base - 1;
        }
        const int16_t *special = size == 3 ? t->triloop : size == 4 ? t->tetraloop : t->hexaloop;
        if (known && special[word] != NEVER) return special[word];
    }
    return t->hairpin[size] + (size == 3 ? t->closing[key][BULGE] : t->hairpin_closing[key]);
}

/* Adds to a sum over rows. */
#define TALLY(sum, term) ((sum)[lane] = (row ? (sum)[lane] : 0) + (term))

/* Fills `p` and the rings' terms for the pair (i,j). Returns the lanes in which it may form. */
INLINE uint32_t look_up(const Batch *b, Pair *p, int rows, int gapped, int i, int j) {
    const Tables *t = b->tables;
    const Column *left = &b->column[i * rows], *right = &b->column[j * rows];
    uint32_t lanes = candidates(left, right, rows);
    int here = cell(b, i, j);
    p->forbidden = all(NEVER);
    memset(b->inner_key[here * rows], 0, rows * LANES);
    EACH_LANE(lane, lanes) {
        int bonus = rows > 1 ? covariation(left, right, rows, lane) : 0;
        if (bonus < MIN_COVARIATION) lanes &= ~(1u << lane);
        else p->forbidden[lane] = 0, p->covariation[lane] = -bonus;
    }
    for (int row = 0; row < rows; row++) {
        int size = bases_between(b, rows, row, i, j);
        const int16_t *exterior =
            t->exterior[b->before[(i + 1) * rows + row] > 1]
                       [b->before[(j + 1) * rows + row] < b->before[b->columns * rows + row]];
        const uint8_t *keys[3][3];
        for (int u = 0; u < 3; u++)
            for (int v = 0; v < 3; v++)
                keys[u][v] = b->inner_key[cell(b, i + 1 + u, j - 1 - v) * rows + row];
        EACH_LANE(lane, lanes) {
            int outer = key_of(left + row, right + row, lane);
            int inner = key_of(right + row, left + row, lane);
            b->inner_key[here * rows + row][lane] = inner;
            TALLY(p->hairpin, hairpin(b, rows, row, i, size, outer, lane));
            TALLY(p->multiloop, t->branch[outer]);
            TALLY(p->branch, t->branch[inner]);
            TALLY(p->exterior, exterior[inner]);
            for (int shape = 0; shape < SMALL; shape++) {
                TALLY(p->outer[shape], t->closing[outer][shape]);
                TALLY(p->inner[shape], t->closing[inner][shape]);
                if (!gapped) continue;
                p->row_outer[row][shape][lane] = t->closing[outer][shape];
                b->row_inner[(shape * rows + row) * RING * b->stride + here][lane] =
                    t->closing[inner][shape];
            }
            if (gapped) p->key[row][lane] = outer;
            else
                for (int u = 0; u < 3; u++)
                    for (int v = 0; v < 3; v++)
                        if (abs(u - v) < 2)
                            TALLY(p->small[u][v], t->small[u][v][outer][keys[u][v][lane]]);
        }
    }
    return lanes;
}

/* Loops with two or more unpaired bases on each side. Those of one size inside (i,j) are those two
   smaller inside (i+1,j-1), which have the same asymmetry, and the two with a side of exactly 2.
   Keeping the best of each size makes the cost linear, not quadratic, in MAX_LOOP. */
INLINE Lanes generic_loops(const Batch *b, int rows, int i, int j, int largest) {
    const Tables *t = b->tables;
    const Lanes *enclosed = b->enclosed[GENERIC];
    Lanes *by_size = &b->by_size[(i + j) * (MAX_LOOP + 1)], best = all(NEVER);
    for (int size = largest; size >= 4; size--) {
        Lanes e = least(enclosed[cell(b, i + 3, j + 1 - size)],
                        enclosed[cell(b, i - 1 + size, j - 3)]);
        e = add(e, all(rows * t->asymmetry[size - 4]));
        if (size >= 6) {
            e = least(e, by_size[size - 2]);
            best = least(best, add(e, all(rows * t->interior[size])));
        }
        by_size[size] = e;
    }
    return best;
}

/* Loops of one shape with `u` unpaired bases on either side and `from` to `to` on the other. */
INLINE Lanes lopsided_loops(const Batch *b, const Pair *p, int rows, int i, int j, int shape, int u,
                            int from, int to) {
    const Lanes *enclosed = b->enclosed[shape];
    Lanes best = all(NEVER);
    for (int v = from; v <= to; v++) {
        Lanes e = least(enclosed[cell(b, i + 1 + u, j - 1 - v)],
                        enclosed[cell(b, i + 1 + v, j - 1 - u)]);
        best = least(best, add(e, all(rows * b->tables->size[u][v])));
    }
    return add(best, p->outer[shape]);
}

INLINE Lanes gapless_loops(const Batch *b, const Pair *p, int rows, int i, int j, int largest) {
    Lanes best = add(generic_loops(b, rows, i, j, largest), p->outer[GENERIC]);
    best = least(best, lopsided_loops(b, p, rows, i, j, BULGE, 0, 2, largest));
    best = least(best, lopsided_loops(b, p, rows, i, j, ONE_BY_N, 1, 3, largest - 1));
    if (largest >= 5) best = least(best, lopsided_loops(b, p, rows, i, j, TWO_BY_THREE, 2, 3, 3));
    for (int u = 0; u < 3; u++)
        for (int v = 0; v < 3; v++)
            if (abs(u - v) < 2 && u + v <= largest)
                best = least(best, add(b->paired[cell(b, i + 1 + u, j - 1 - v)], p->small[u][v]));
    return best;
}

/* With gaps each row has its own loop size, so every inner pair is tried. */
INLINE Lanes gapped_loops(const Batch *b, const Pair *p, int rows, int i, int j, int largest,
                          uint32_t lanes) {
    const Tables *t = b->tables;
    Lanes best = all(NEVER), generic = all(NEVER);
    int right[MAX_LOOP + 1][MAX_ROWS], left[MAX_ROWS];
    for (int v = 0; v <= largest; v++)
        for (int row = 0; row < rows; row++)
            right[v][row] = bases_between(b, rows, row, j - 1 - v, j);
    for (int u = 0; u <= largest; u++) {
        for (int row = 0; row < rows; row++) left[row] = bases_between(b, rows, row, i, i + 1 + u);
        int v = 0, inner = cell(b, i + 1 + u, j - 1);
        /* Once a loop is generic in every row, so are all with a longer right side. */
        for (; u + v <= largest; v++, inner--) {
            int shapes = GENERIC;
            for (int row = 0; row < rows; row++) shapes |= t->shape[left[row]][right[v][row]];
            if (shapes == GENERIC) break;
            Lanes loop = {0};
            for (int row = 0; row < rows; row++) {
                int x = left[row], y = right[v][row], shape = t->shape[x][y];
                if (shape == SMALL) {
                    const uint8_t *keys = b->inner_key[inner * rows + row];
                    Lanes small = {0};
                    EACH_LANE(lane, lanes & b->pairable[inner])
                        small[lane] = t->small[x][y][p->key[row][lane]][keys[lane]];
                    loop += small;
                } else
                    loop += p->row_outer[row][shape] + all(t->size[x][y]) +
                            b->row_inner[(shape * rows + row) * RING * b->stride + inner];
            }
            best = least(best, add(b->paired[inner], loop));
        }
        for (; u + v <= largest; v++, inner--) {
            int size = 0;
            for (int row = 0; row < rows; row++) size += t->size[left[row]][right[v][row]];
            generic = least(generic, add(b->enclosed[GENERIC][inner], all(size)));
        }
    }
    return least(best, add(generic, p->outer[GENERIC]));
}

INLINE Lanes fill(const Batch *batch, int rows, int gapped) {
    const Batch local = *batch, *b = &local; /* so that stores cannot alias its fields */
    const Lanes never = all(NEVER);
    int n = b->columns;
    Pair p = {0};
    for (int i = 0; i <= n; i++) b->suffix[i] = all(0), b->split[i] = never;
    for (int i = n - 1 - MIN_SPAN; i >= 0; i--) {
        Lanes suffix = b->suffix[i + 1], inner_split = never, multi = never;
        for (int j = i + MIN_SPAN; j < n; j++) {
            int here = cell(b, i, j), largest = j - i - 2 - MIN_SPAN;
            if (largest > MAX_LOOP) largest = MAX_LOOP;
            uint32_t lanes = b->pairable[here] = look_up(b, &p, rows, gapped, i, j);

            Lanes *column = &b->multi[j * (j + 1) / 2], split = never;
            for (int k = i + MIN_SPAN; k < j - MIN_SPAN; k++)
                split = least(split, add(b->multi_row[k], column[k + 1]));

            Lanes v = add(inner_split, add(p.multiloop, all(rows * b->tables->multiloop)));
            v = least(v, p.hairpin);
            if (!gapped) v = least(v, gapless_loops(b, &p, rows, i, j, largest));
            else if (lanes) v = least(v, gapped_loops(b, &p, rows, i, j, largest, lanes));
            v = (add(v, p.covariation) & (p.forbidden == 0)) | p.forbidden;
            b->paired[here] = v;
            for (int shape = 0; shape < SMALL; shape++)
                b->enclosed[shape][here] = add(v, p.inner[shape]);

            multi = least(least(multi, split), add(v, p.branch));
            if (j > i + MIN_SPAN) multi = least(multi, column[i + 1]);
            column[i] = b->multi_row[j] = multi;
            inner_split = b->split[j];
            b->split[j] = split;
            suffix = least(suffix, add(add(v, p.exterior), b->suffix[j + 1]));
        }
        b->suffix[i] = suffix;
    }
    return b->suffix[0];
}

/* Constant arguments let the compiler specialise the common cases. */
static Lanes fill_any(const Batch *b, int rows, int gapped) {
    if (gapped) return rows == 2 ? fill(b, 2, 1) : fill(b, rows, 1);
    return rows == 1 ? fill(b, 1, 0) : rows == 2 ? fill(b, 2, 0) : fill(b, rows, 0);
}

/* Places the arrays one after another from `start`, and returns where they end. */
static uintptr_t lay_out(Batch *b, uintptr_t start, int rows, int gapped) {
    size_t n = b->columns, ring = RING * b->stride;
#define PLACE(array, count) \
    (array = (void *)start, start += (sizeof *array * (count) + 63) / 64 * 64)
    PLACE(b->inner_key, ring * rows);
    PLACE(b->row_inner, gapped ? ring * rows * SMALL : 0);
    PLACE(b->column, n * rows); /* what lies before this is read before it is written */
    PLACE(b->before, (n + 1) * rows);
    PLACE(b->paired, ring);
    for (int shape = 0; shape < SMALL; shape++) PLACE(b->enclosed[shape], ring);
    PLACE(b->pairable, ring);
    PLACE(b->by_size, gapped ? 0 : 2 * n * (MAX_LOOP + 1));
    PLACE(b->multi, n * (n + 1) / 2);
    PLACE(b->multi_row, n);
    PLACE(b->split, n + 1);
    PLACE(b->suffix, n + 1);
    return start;
}

int FOLD(const Tables *tables, const uint8_t *codes, int64_t count, int rows, int columns,
         int32_t *energies) {
    /* An odd stride spreads a ring's column over the cache's sets. */
    Batch b = {.tables = tables, .columns = columns, .stride = columns | 1};
    int gapped = memchr(codes, GAP, rows * columns) != NULL;
    void *memory = malloc(lay_out(&b, 0, rows, gapped) + 64);
    if (!memory) return 1;
    lay_out(&b, ((uintptr_t)memory + 63) / 64 * 64, rows, gapped);
    memset(memory, 0, (char *)b.column - (char *)memory);
    for (int row = 0; row < rows; row++) {
        b.before[row] = 0;
        for (int i = 0; i < columns; i++)
            b.before[(i + 1) * rows + row] =
                b.before[i * rows + row] + (codes[row * columns + i] != GAP);
    }
    for (int64_t first = 0; first < count; first += LANES) {
        int used = count - first < LANES ? count - first : LANES;
        load(&b, codes + first * rows * columns, used, rows);
        Lanes best = fill_any(&b, rows, gapped);
        for (int lane = 0; lane < used; lane++)
            energies[first + lane] = best[lane] > rows * MARGIN - NEVER ? best[lane] : INT16_MIN;
    }
    free(memory);
    return 0;
}
