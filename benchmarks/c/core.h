/* What each core does best: a block of dot products, and a row's update. Shapes are constants.
 *
 * Each loop takes a run of STEPS at fixed offsets, and then moves its pointers.
 */
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define PRAGMA(text) _Pragma(#text)
#define UNROLLED(turns) PRAGMA(GCC unroll turns)
#define EACH(index, count) UNROLLED(64) for (int index = 0; index < (count); index++)
#define ALIGNED __attribute__((aligned(4)))
/* Keeps a value in a register here, or GCC starts every product first and runs out of them. */
#define PIN(value) __asm__ volatile("" : "+r"(value))
#define IN_ORDER() __asm__ volatile("" ::: "memory")

typedef int32_t __attribute__((may_alias)) word;

#ifdef __ARM_FEATURE_DSP
#include <arm_acle.h>

#define CLIP(value, bits) __usat(value, bits)
#define AT_ONCE 2 /* weights in a step */

/* Loads come in a run, which saves a cycle on each. */
INLINE void dot_step(int32_t *sums, const int16_t **w, int rows, int32_t at, const int16_t *x, int sparse) {
    int32_t pair = *(const word *)(x + at), loaded[ROWS];
    EACH(r, rows) loaded[r] = *(const word *)(w[r] + at);
    PIN(pair);
    EACH(r, rows) PIN(loaded[r]);
    EACH(r, rows) sums[r] = __smlad(loaded[r], pair, sums[r]);
    EACH(r, rows) PIN(sums[r]);
    IN_ORDER();
}

/* w += d * x >> shift, saturated. */
INLINE void move_step(int16_t *w, const int16_t *x, int32_t d, int shift) {
    int32_t pair = *(const word *)x, old = *(word *)w, low, high;
    __asm__ volatile("" : "+r"(pair), "+r"(old));
    __asm__("smulwb %0, %1, %2" : "=r"(low) : "r"(d * (1 << (16 - shift))), "r"(pair));
    __asm__("smulwt %0, %1, %2" : "=r"(high) : "r"(d * (1 << (16 - shift))), "r"(pair));
    __asm__("pkhbt %0, %0, %1, lsl #16" : "+r"(low) : "r"(high));
    *(word *)w = __qadd16(old, low);
}

#else

INLINE int32_t clip(int32_t value, int32_t high) {
    return (uint32_t)value > (uint32_t)high ? ~(value >> 31) & high : value;
}
#define CLIP(value, bits) clip(value, (1 << (bits)) - 1)

#ifdef __ARM_ARCH_6M__
/* A signed half has no load with a fixed offset here, so a word is loaded and parted. */
#define AT_ONCE 2

INLINE void dot_step(int32_t *sums, const int16_t **w, int rows, int32_t at, const int16_t *x, int sparse) {
    int32_t pair = *(const word *)(x + at);
    if (sparse && !pair) return;
    int32_t first = (int16_t)pair, second = pair >> 16;
    PIN(first);
    EACH(r, rows) {
        int32_t both = *(const word *)(w[r] + at);
        sums[r] += (int16_t)both * first;
        PIN(sums[r]);
        sums[r] += (both >> 16) * second;
        PIN(sums[r]);
        IN_ORDER();
    }
}

/* w += d * x >> shift. It does not saturate, which is in its favour. */
INLINE void move_step(int16_t *w, const int16_t *x, int32_t d, int shift) {
    int32_t pair = *(const word *)x;
    ((uint16_t *)w)[0] += d * (int16_t)pair >> shift;
    ((uint16_t *)w)[1] += d * (pair >> 16) >> shift;
    IN_ORDER();
}

#else
#define AT_ONCE 1

/* A ReLU's outputs are `sparse`, and those that are 0 are passed over. */
INLINE void dot_step(int32_t *sums, const int16_t **w, int rows, int32_t at, const int16_t *x, int sparse) {
    int32_t value = x[at];
    if (sparse && !value) return;
    EACH(r, rows) {
        sums[r] += w[r][at] * value;
        PIN(sums[r]);
    }
}

INLINE void move_step(int16_t *w, const int16_t *x, int32_t d, int shift) {
    *w += d * *x >> shift;
    IN_ORDER();
}
#endif
#endif

/* Rows that a load's own offset reaches share a pointer. */
INLINE void dot(int32_t *sums, const int16_t *w, const int16_t *x, int rows, int n, int sparse) {
    int run = n < STEPS * AT_ONCE ? n : STEPS * AT_ONCE, sharing = 1 + (REACH - run) / n;
    const int16_t *bases[ROWS], *each[ROWS], *end = x + n - n % run;
    EACH(r, rows) if (r % sharing == 0) bases[r] = w + r * n;
    do {
        PIN(x);
        EACH(r, rows) if (r % sharing == 0) PIN(bases[r]);
        EACH(r, rows) each[r] = bases[r - r % sharing] + r % sharing * n;
        EACH(i, run / AT_ONCE) dot_step(sums, each, rows, i * AT_ONCE, x, sparse);
        EACH(r, rows) if (r % sharing == 0) bases[r] += run;
        x += run;
    } while (n >= 2 * run && x != end);
    EACH(r, rows) each[r] = bases[r - r % sharing] + r % sharing * n;
    EACH(i, n % run / AT_ONCE) dot_step(sums, each, rows, i * AT_ONCE, x, sparse);
}

INLINE void move(int16_t *w, const int16_t *x, int n, int32_t d, int shift) {
    int run = n < STEPS * AT_ONCE ? n : STEPS * AT_ONCE;
    const int16_t *end = x + n - n % run;
    do {
        PIN(w);
        PIN(x);
        EACH(i, run / AT_ONCE) move_step(w + i * AT_ONCE, x + i * AT_ONCE, d, shift);
        w += run, x += run;
    } while (n >= 2 * run && x != end);
    EACH(i, n % run / AT_ONCE) move_step(w + i * AT_ONCE, x + i * AT_ONCE, d, shift);
}
