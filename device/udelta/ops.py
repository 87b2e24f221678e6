"""What a kernel can be asked to do: `run(memory, operation + ARGUMENT * number, data) -> int`.

`memory` is the model's one bytearray. Operations before RESULT take a row of numbers as `data`.
A negative result is one of the refusals below, and then nothing has changed.
"""

PREDICT = 0  # READ, then INFER
READ = 1  # a reading, or a window model's flat array of that number of them, to the present input
TARGET = 2  # scale the wanted outputs of a regression, for the next learning operation
PUSH = 3  # add a reading to the live stream; with a number, store it as that one of a recording
RESULT = 4  # write the last regression's outputs into an array('f')
INFER = 5  # predict for the present input: the class's number, or 0 for a regression
CONFIDENCE = 6  # of the last prediction, Q14
PREPARE = 7  # rebuild all that is derived from the state; due after loading one
LEARN = 8  # the default rule on the present input; the number is the class
RATE = 9  # set the constant of the plain rules
STEP = 10  # the incremental rule on the present input; the number is the class
GATHER = 11  # the cumulative rule: add the update to `data`, a bytearray, in place of the weights
APPLY = 12  # move what `data` has gathered into the weights, and clear it
WINDOW = 13  # the current window, or with a number that many stored readings, to the present input

ARGUMENT = 16

# From PUSH and WINDOW, which give 0 when there is no window to predict on.
READY = 1
AT_REST = 2

WRONG_LENGTH = -1
WRONG_TYPE = -2  # not a list, a tuple or an array of b, B, h, H, i or f
NOT_A_NUMBER = -3
