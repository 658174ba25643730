/* The interface of the batch folding kernel. Energies are in 0.01 kcal/mol. */
#include <stdint.h>

enum {
    MAX_LOOP = 30,      /* unpaired columns in an interior loop */
    MAX_COLUMNS = 1200, /* longer sequences nearly always outgrow int16 */
    MAX_ROWS = 8,
    /* A pair seen from a loop: (pair type * 5 + base after its first) * 5 + base before its second.
       Bases are N A C G U; types are CG GC GU UG AU UA and anything else. */
    KEYS = 7 * 5 * 5,
};

/* The energy of any interior loop but a SMALL one is a term for its size and one for each pair. */
enum { GENERIC, ONE_BY_N, BULGE, TWO_BY_THREE, SMALL };

/* marlow.rna.fold.energy_tables fills these fields in this order. */
typedef struct {
    int16_t closing[KEYS][SMALL];
    int16_t branch[KEYS];         /* of a multiloop */
    int16_t exterior[2][2][KEYS]; /* by whether a base precedes the pair, and follows it */
    int16_t hairpin_closing[KEYS];
    int16_t hairpin[MAX_COLUMNS];
    int16_t triloop[1 << 10], tetraloop[1 << 12], hexaloop[1 << 16]; /* INT16_MAX: not special */
    int16_t shape[MAX_LOOP + 1][MAX_LOOP + 1];
    int16_t size[MAX_LOOP + 1][MAX_LOOP + 1];
    int16_t interior[MAX_LOOP + 1], asymmetry[MAX_LOOP + 1]; /* the two parts of a GENERIC size */
    int16_t small[3][3][KEYS][KEYS];
    int16_t multiloop;
} Tables;

/* Folds `count` alignments of codes (ACGUN-) that share their gaps. Writes each energy, summed
   over rows, or INT16_MIN if int16 may not have held it. Returns nonzero if memory ran out. */
typedef int Fold(const Tables *, const uint8_t *codes, int64_t count, int rows, int columns,
                 int32_t *energies);

Fold fold_baseline, fold_avx2, fold_avx512;
typedef Fold *Kernel;

/* The kernel of an instruction set (0 baseline, 1 AVX2, 2 AVX-512), if this CPU can run it. */
static inline Kernel runnable_fold(int level) {
#ifdef WIDE_KERNELS
    if (level == 1 && __builtin_cpu_supports("avx2")) return fold_avx2;
    if (level == 2 && __builtin_cpu_supports("avx512bw")) return fold_avx512;
#endif
    return level == 0 ? fold_baseline : 0;
}
