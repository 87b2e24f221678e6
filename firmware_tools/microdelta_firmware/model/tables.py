"""The fixed-point tables that the reference and the kernels share."""

import numpy as np

ONE_BITS = 14
ONE = 1 << ONE_BITS  # a probability or a confidence of 1

# The logistic function in Q14, at every quarter from -8 to 8. Its argument is Q9.
NET_BITS = 9
NET_LIMIT = 8 << NET_BITS
KNOT_BITS = NET_BITS - 2
LOGISTIC = np.round(ONE / (1 + np.exp(-np.arange(-32, 33) / 4))).astype(np.int64)

# 2^(-i/32) in Q14. Softmax counts in 32nds of an octave, and gives 0 from 15 octaves down.
OCTAVE_BITS = 5
GAP_LIMIT = 15 << OCTAVE_BITS
HALVING = np.round(ONE * 2.0 ** (-np.arange(32) / 32)).astype(np.int64)

# For m in 1..2, (3 - m) * 15 / 32 is a first guess at 1 / m.
RECIPROCAL_SLOPE, RECIPROCAL_BITS = 15, 5
