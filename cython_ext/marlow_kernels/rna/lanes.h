/* Vectors of int16, as wide as the instruction set being compiled for. Sums saturate. */
#include <stdint.h>

#if defined(__AVX512BW__)
#define LANES 32
#define X86(operation, a, b) (Lanes) _mm512_##operation((__m512i)(a), (__m512i)(b))
#define TRUE_LANES(a) _mm512_movepi16_mask((__m512i)(a))
#elif defined(__AVX2__)
#define LANES 16
#define X86(operation, a, b) (Lanes) _mm256_##operation((__m256i)(a), (__m256i)(b))
#define TRUE_LANES(a) \
    _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128((__m256i)(a)), \
                                      _mm256_extracti128_si256((__m256i)(a), 1)))
#elif defined(__SSE2__)
#define LANES 8
#define X86(operation, a, b) (Lanes) _mm_##operation((__m128i)(a), (__m128i)(b))
#define TRUE_LANES(a) _mm_movemask_epi8(_mm_packs_epi16((__m128i)(a), _mm_setzero_si128()))
#else
#define LANES 8
#endif

typedef int16_t Lanes __attribute__((vector_size(2 * LANES)));

static inline Lanes all(int value) { return (Lanes){0} + (int16_t)value; }

#ifdef X86
#include <immintrin.h>
static inline Lanes add(Lanes a, Lanes b) { return X86(adds_epi16, a, b); }
static inline Lanes least(Lanes a, Lanes b) { return X86(min_epi16, a, b); }
static inline uint32_t true_lanes(Lanes a) { return TRUE_LANES(a); }
#else
static inline Lanes pick(Lanes where, Lanes a, Lanes b) { return (where & a) | (~where & b); }
static inline Lanes add(Lanes a, Lanes b) {
    typedef uint16_t Wrapping __attribute__((vector_size(2 * LANES)));
    Lanes sum = (Lanes)((Wrapping)a + (Wrapping)b);
    return pick(((a ^ sum) & (b ^ sum)) >> 15, (a >> 15) ^ INT16_MAX, sum);
}
static inline Lanes least(Lanes a, Lanes b) { return pick(a < b, a, b); }
static inline uint32_t true_lanes(Lanes a) {
    uint32_t bits = 0;
    for (int lane = 0; lane < LANES; lane++) bits |= (uint32_t)(a[lane] & 1) << lane;
    return bits;
}
#endif

#define EACH_LANE(lane, bits) \
    for (uint32_t rest = (bits), lane; rest && (lane = __builtin_ctz(rest), 1); rest &= rest - 1)
