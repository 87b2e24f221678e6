/* The baseline: a dense ReLU network with a softmax, in 16 bits, and one step of gradient descent.
 *
 * It passes over the work that microdelta does: idle units, hidden units with slight errors, and
 * rows that would not move. model.h, which benchmarks/c_baseline.py writes, has the shapes and
 * shifts, in FORWARD, BACKWARD and MOVE, and the arrays.
 */
#include "core.h"
#include "model.h"

#define ONE 16384 /* a probability of 1 */
#define OCTAVE 32 /* counts of a gap between two sums, for half the odds */
#define SLIGHT_INPUTS 8

int32_t sums[CLASSES];

/* With `bits`, ReLU outputs of that width go to y. Without, the sums go to `sums`. */
INLINE void block(int first, int rows, const int16_t *w, const int32_t *bias, const int16_t *x,
                  int n, int sparse, int16_t *y, int shift, int bits) {
    int32_t totals[ROWS];
    UNROLLED(ROWS) for (int r = 0; r < rows; r++) totals[r] = bias[first + r];
    dot(totals, w + first * n, x, rows, n, sparse);
    UNROLLED(ROWS)
    for (int r = 0; r < rows; r++) {
        if (bits) y[first + r] = CLIP(totals[r] >> shift, HIDDEN_BITS);
        else sums[first + r] = totals[r];
    }
}

INLINE void layer(int rows, const int16_t *w, const int32_t *bias, const int16_t *x, int n,
                  int sparse, int16_t *y, int shift, int bits) {
    UNROLLED(ROW_UNROLL)
    for (int first = 0; first + ROWS <= rows; first += ROWS)
        block(first, ROWS, w, bias, x, n, sparse, y, shift, bits);
    if (rows % ROWS) block(rows - rows % ROWS, rows % ROWS, w, bias, x, n, sparse, y, shift, bits);
}

INLINE void softmax_errors(int32_t *errors, int label, int shift) {
    int32_t top = sums[0], total = 0;
    UNROLLED(ROW_UNROLL) for (int r = 1; r < CLASSES; r++) top = sums[r] > top ? sums[r] : top;
    UNROLLED(ROW_UNROLL)
    for (int r = 0; r < CLASSES; r++) {
        uint32_t gap = (top - sums[r]) >> shift;
        total += errors[r] = gap < 15 * OCTAVE ? halving[gap % OCTAVE] >> gap / OCTAVE : 0;
    }
#ifdef __ARM_ARCH_6M__ /* no division: a line and a Newton step */
    int octaves = 0;
    for (; total >= 2 * ONE; total >>= 1) octaves++;
    int32_t scale = (3 * ONE - total) * 15 >> 5;
    scale = scale * (2 * ONE - (total * scale >> 14)) >> (14 + octaves);
#else
    int32_t scale = ONE * ONE / total;
#endif
    UNROLLED(ROW_UNROLL)
    for (int r = 0; r < CLASSES; r++) errors[r] = -(errors[r] * scale >> 14);
    errors[label] += ONE;
}

/* The errors of a layer's n inputs. Gives their sizes, ORed. */
INLINE int32_t carry_back(int rows, const int16_t *w, const int32_t *errors, const int16_t *x,
                          int n, int32_t *below, int shift) {
    int32_t sizes = 0;
    UNROLLED(ROW_UNROLL)
    for (int i = 0; i < n; i++) {
        int32_t total = 0;
        if (x[i]) {
            UNROLLED(16) for (int r = 0; r < rows; r++) total += errors[r] * w[r * n + i];
            total >>= shift;
            sizes |= total < 0 ? -total : total;
        }
        below[i] = total;
    }
    return sizes;
}

INLINE void descend(int rows, int16_t *w, int32_t *bias, const int32_t *errors, const int16_t *x,
                    int n, int hidden, int32_t sizes, int32_t rate, int rate_shift, int shift,
                    int32_t bias_gain) {
    uint32_t slight = n >= SLIGHT_INPUTS ? sizes >> 3 : 0;
    UNROLLED(ROW_UNROLL)
    for (int r = 0; r < rows; r++) {
        if (hidden && errors[r] + slight <= 2 * slight) continue;
        int32_t d = (errors[r] * rate + (1 << rate_shift >> 1)) >> rate_shift;
        if (d) {
            move(w + r * n, x, n, d, shift);
            bias[r] += d * bias_gain;
        }
    }
}

void forward(void) { FORWARD }

void step(int label) { FORWARD BACKWARD MOVE }
