// The product of two matrices, a few rows at a time, with the sums in registers.
// It is written once and built for each instruction set, whose registers decide the block's shape.

#include <stddef.h>
#include <string.h>

// Each build's block divides these.
enum { BLOCK_ROWS = 8, BLOCK_OUTPUTS = 48 };

// A matrix by its steps in memory, so that it may be transposed, or its rows overlap. Its columns
// come in `taps` runs of `depth`.
typedef struct {
    const float *values;
    size_t rows, row_step, taps, tap_step, depth, depth_step;
} Strided;

// sums[left.rows][outputs] += left @ right[left.taps * left.depth][outputs]
#define MULTIPLY(NAME, TARGET, LANES, ROWS)                                                       \
    TARGET static void NAME(Strided left, const float *right, float *sums, size_t outputs) {      \
        typedef float lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));       \
        for (size_t first = 0; first < outputs; first += 3 * LANES)                               \
            for (size_t top = 0; top < left.rows; top += ROWS) {                                  \
                lanes held[ROWS][3];                                                              \
                _Pragma("GCC unroll 24") for (int i = 0; i < 3 * ROWS; i++)                       \
                    held[i / 3][i % 3] = ((lanes *)(sums + (top + i / 3) * outputs + first))[i % 3]; \
                const float *row = right + first;                                                 \
                for (size_t tap = 0; tap < left.taps; tap++) {                                    \
                    const float *column = left.values + top * left.row_step + tap * left.tap_step; \
                    for (size_t k = left.depth; k; k--, row += outputs, column += left.depth_step) \
                        _Pragma("GCC unroll 24") for (int i = 0; i < 3 * ROWS; i++)               \
                            held[i / 3][i % 3] += ((const lanes *)row)[i % 3] * column[i / 3 * left.row_step]; \
                }                                                                                 \
                _Pragma("GCC unroll 24") for (int i = 0; i < 3 * ROWS; i++)                       \
                    ((lanes *)(sums + (top + i / 3) * outputs + first))[i % 3] = held[i / 3][i % 3]; \
            }                                                                                     \
    }

MULTIPLY(multiply_baseline, , 4, 4)
#if defined(__x86_64__)
MULTIPLY(multiply_avx2, __attribute__((target("avx2,fma"))), 8, 4)
MULTIPLY(multiply_avx512, __attribute__((target("avx512f"))), 16, 8)
#endif

typedef void (*Multiply)(Strided, const float *, float *, size_t);

// The widest build that the CPU has, with vectors of at most so many numbers.
static Multiply widest_multiply(int lanes) {
#if defined(__x86_64__)
    if (lanes >= 16 && __builtin_cpu_supports("avx512f")) return multiply_avx512;
    if (lanes >= 8 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return multiply_avx2;
#endif
    return multiply_baseline;
}

enum { HIDDEN = 64, LETTERS = 5 };

// The sum over i of table[i][letters[2 * i]][letters[2 * i + 1]].
// As a plain loop, GCC 12 leaves it without vectors.
static inline __attribute__((always_inline)) void sum_rows(
    const float *table, const unsigned char *letters, size_t count, float *sums
) {
    typedef float lanes __attribute__((vector_size(32), aligned(4), may_alias));
    lanes held[HIDDEN / 8] = {0};
    for (size_t i = 0; i < count; i++, letters += 2) {
        size_t first = letters[0] < LETTERS ? letters[0] : LETTERS - 1;
        size_t second = letters[1] < LETTERS ? letters[1] : LETTERS - 1;
        const lanes *row = (const lanes *)(table + ((i * LETTERS + first) * LETTERS + second) * HIDDEN);
        _Pragma("GCC unroll 8") for (int j = 0; j < HIDDEN / 8; j++) held[j] += row[j];
    }
    memcpy(sums, held, sizeof held);
}
