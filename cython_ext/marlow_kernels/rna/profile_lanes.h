/* Local alignment of one profile to LANES stretches of a genome at once, in saturating bytes.

   -128 stands for a score of zero, so that saturation restarts an alignment. At base i, column k:
       M = H[i-1][k-1] + match[k][base i]          H[i][k] = max(M, I[i][k], D[i][k])
       I[i+1][k] = max(M - open_insert[k], I[i][k] - extend_insert[k]),  and D[i][k+1] likewise.

   The file includes itself once for each instruction set. */
#ifndef SCAN
#include <stdint.h>
#include <string.h>

enum { LANES = 64, TILE = 64, COLUMN = 16, GAPS = 8 };

typedef struct { int8_t at[16]; } bytes;
#define EACH(value) bytes r; for (int n = 0; n < 16; n++) r.at[n] = (value); return r;
static inline int8_t clamped(int x) { return x < -128 ? -128 : x > 127 ? 127 : x; }
static inline bytes plain_all(int8_t x) { EACH(x) }
static inline bytes plain_add(bytes a, bytes b) { EACH(clamped(a.at[n] + b.at[n])) }
static inline bytes plain_max(bytes a, bytes b) { EACH(a.at[n] > b.at[n] ? a.at[n] : b.at[n]) }
static inline bytes plain_pick(const int8_t *table, bytes codes) { EACH(table[codes.at[n]]) }

#if defined(__aarch64__)
#include <arm_neon.h>
#define V int8x16_t
#define ALL vdupq_n_s8
#define ADD vqaddq_s8
#define MAX_OF vmaxq_s8
#define PICK(table, codes) vqtbl1q_s8(vld1q_s8(table), vreinterpretq_u8_s8(codes))
#else
#define V bytes
#define ALL plain_all
#define ADD plain_add
#define MAX_OF plain_max
#define PICK plain_pick
#endif
#define SCAN static void scan_baseline
#include "profile_lanes.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define TABLE(table) _mm_loadu_si128((const __m128i *)(table))
#define SCAN __attribute__((target("avx2"))) static void scan_avx2
#define V __m256i
#define ALL _mm256_set1_epi8
#define ADD _mm256_adds_epi8
#define MAX_OF _mm256_max_epi8
#define PICK(table, codes) _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(TABLE(table)), codes)
#include "profile_lanes.h"

#define SCAN __attribute__((target("avx512bw"))) static void scan_avx512
#define V __m512i
#define ALL _mm512_set1_epi8
#define ADD _mm512_adds_epi8
#define MAX_OF _mm512_max_epi8
#define PICK(table, codes) _mm512_shuffle_epi8(_mm512_broadcast_i32x4(TABLE(table)), codes)
#include "profile_lanes.h"

#define SCAN_FOR(widest)                                              \
    ((widest) >= 64 && __builtin_cpu_supports("avx512bw") ? scan_avx512 \
     : (widest) >= 32 && __builtin_cpu_supports("avx2")   ? scan_avx2 : scan_baseline)
#else
#define SCAN_FOR(widest) scan_baseline
#endif
#define scan_lanes(widest, ...) SCAN_FOR(widest)(__VA_ARGS__)

#else
/* `carried` has room for H and I of each column at the end of a tile. */
SCAN(const uint8_t *codes, long tiles, const int8_t *profile, long columns, int8_t *carried,
     int8_t *peaks) {
    for (size_t lane = 0; lane < LANES; lane += sizeof(V)) {
        memset(carried, -128, 2 * columns * sizeof(V));
        for (long tile = 0; tile < tiles; tile++) {
            V bases[TILE], best[TILE], deleted[TILE], peak = ALL(-128), corner = peak;
            for (int i = 0; i < TILE; i++) {
                memcpy(&bases[i], codes + (tile * TILE + i) * LANES + lane, sizeof(V));
                best[i] = deleted[i] = peak;
            }
            for (long k = 0; k < columns; k++) {
                int8_t column[COLUMN], *state = carried + 2 * k * sizeof(V);
                memcpy(column, profile + k * COLUMN, COLUMN);
                V open_insert = ALL(column[GAPS]), extend_insert = ALL(column[GAPS + 1]);
                V open_delete = ALL(column[GAPS + 2]), extend_delete = ALL(column[GAPS + 3]);
                V diagonal = corner, inserted;
                memcpy(&corner, state, sizeof(V));
                memcpy(&inserted, state + sizeof(V), sizeof(V));
                for (int i = 0; i < TILE; i++) {
                    V matched = ADD(diagonal, PICK(column, bases[i]));
                    diagonal = best[i];
                    best[i] = MAX_OF(MAX_OF(matched, deleted[i]), inserted);
                    peak = MAX_OF(peak, matched);
                    inserted = MAX_OF(ADD(matched, open_insert), ADD(inserted, extend_insert));
                    deleted[i] = MAX_OF(ADD(matched, open_delete), ADD(deleted[i], extend_delete));
                }
                memcpy(state, &best[TILE - 1], sizeof(V));
                memcpy(state + sizeof(V), &inserted, sizeof(V));
            }
            memcpy(peaks + tile * LANES + lane, &peak, sizeof(V));
        }
    }
}
#undef SCAN
#undef V
#undef ALL
#undef ADD
#undef MAX_OF
#undef PICK
#endif
