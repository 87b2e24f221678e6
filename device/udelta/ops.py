"""The contract between a kernel and the runtime: what a kernel can be asked to do.

    run(memory, operation + ARGUMENT * number, data) -> int

`memory` is the model's one bytearray. A negative result is one of the refusals below, and then
nothing has changed. An operation that a kernel does not have gives WRONG_TYPE.

A model's record names the CONTRACT of its kernel. Adding an operation keeps the version. Changing
what a released one means needs the next version, and a translation as in contract1.py.
"""

CONTRACT = 2

# An operation is a byte: its traits, and a number from 0 to 31 among those with the same traits.
ARGUMENT_SHIFT = 8
ARGUMENT = 1 << ARGUMENT_SHIFT  # the number has 22 bits, to keep the whole a small integer
CODE_MASK = ARGUMENT - 1
NOTHING = 31  # no kernel has it

# Traits. With neither of the first two, `data` is None or a bytearray that is used in place.
TAKES_ROW = 0x80  # `data` is a list, a tuple or an array of numbers, and is only read
FILLS_ROW = 0x40  # `data` is an array('f') that gets the answer
CHANGES_STATE = 0x20  # if it is stopped halfway, the state must be put back

INFER = 0  # predict for the present input: the class's number, or 0 for a regression
CONFIDENCE = 1  # of the last prediction, Q14
WINDOW = 2  # the current window, or with a number that many stored readings, to the present input
RATE = 3  # set the constant of the plain rules; `data` holds it as an int32, Q22
SCORE = 8  # how strange the last reading was, Q14, with 1 at the limit of what is normal
WAITING = 9  # the lessons that a one-class model needs before it is ready
UNUSUAL = 10  # which of the last reading's values was farthest from normal
FAMILIAR = 11  # 0 if the last reading was unlike all that the model has learned, else 1
RESTART = 20  # forget the samples so far: the history of lags, or a running mean of scores

# READ, then INFER.
PREDICT = TAKES_ROW | 0
# A reading, or a window model's flat array of that number of them, to the present input.
READ = TAKES_ROW | 1
# Scale the wanted outputs of a regression, for the next learning operation.
TARGET = TAKES_ROW | 2
# Add a reading to the live stream; with a number, store it as that one of a recording.
PUSH = TAKES_ROW | 3
# The measured outputs of a model with lags, in place of those that it predicted last.
OBSERVE = TAKES_ROW | 20

RESULT = FILLS_ROW | 0  # the last regression's outputs
PROBABILITIES = FILLS_ROW | 8  # of the last prediction, for each class; 0 for any spare output
FEATURES = FILLS_ROW | 9  # of the last window; gives READY, or 0 if there has been none

PREPARE = CHANGES_STATE | 0  # rebuild all that is derived from the state; due after loading one
LEARN = CHANGES_STATE | 1  # the default rule on the present input; the number is the class
STEP = CHANGES_STATE | 2  # the incremental rule, likewise
GATHER = CHANGES_STATE | 3  # the cumulative rule: add the update to `data` in place of the weights
APPLY = CHANGES_STATE | 4  # move what `data` has gathered into the weights, and clear it

# From PUSH and WINDOW, which give 0 when there is no window to predict on.
READY = 1
AT_REST = 2

WRONG_LENGTH = -1
WRONG_TYPE = -2  # not a list, a tuple or an array of b, B, h, H, i or f
NOT_A_NUMBER = -3
MISSING = -4  # a value that stood for no reading in the training files

# Between the runtime's own parts, and never from a kernel.
NO_ANSWER = -16  # the user gets None
NO_WINDOW = -17
TARGET_REFUSED = -32  # plus the refusal

STATE_COUNTS = "<ii"  # every state begins with its counts of steps and of classes
STATE_COUNTS_BYTES = 8

ONE = 1 << 14  # in Q14
COUNT_MASK = (1 << 29) - 1  # a count that wraps here stays a small integer
