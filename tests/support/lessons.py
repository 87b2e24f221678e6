"""Random learning calls for a kernel, with the reference following along."""

from array import array

import numpy as np

from microdelta.quantize.rules.gradient import rate_number
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.learner import Learner
from support.networks import random_readings
from udelta import ops

EVERY_RULE = (ops.LEARN,) * 4 + (ops.STEP, ops.STEP, ops.GATHER, ops.GATHER, ops.APPLY, ops.RATE)


def lessons(network, count, seed=0, operations=EVERY_RULE, run=1, rate=None):
    """(calls, their results, the final state). Each label comes `run` times in a row."""
    rng, learner = np.random.default_rng(seed), Learner(network)
    gathered, last = bytearray(network.rule.gather_bytes(network)), network.layers[-1]
    calls, results, wanted, previous = [], [], 0, None

    def call(op, data=None, result=0):
        calls.append((op, data))
        results.append(int(result))

    if rate:
        learner.rate = rate_number(rate)
        call(ops.RATE, bytearray(learner.rate.to_bytes(4, "little")))
    for turn, reading in enumerate(random_readings(network, count, seed)):
        if turn % 11 == 10:
            reading = previous
        elif turn % 40 >= 18 and count > 24:  # out of range for long enough that origins slide
            reading = reading + (network.inputs.high * network.inputs.step) * 2.5
        elif turn % 7 == 6:
            reading = rng.choice([-np.inf, np.inf], len(reading))
        previous = reading
        x, op = learner.scaled(reading), int(rng.choice(operations))
        call(ops.PREDICT, array("f", reading), learner.predict(x) if not network.head.values else 0)
        if network.head.values:
            steps = 1.2 * rng.uniform(last.low, last.high, last.rows)
            steps = steps if turn % 16 < 8 else steps / 50 + last.high / 2  # a lasting step
            values = network.head.scaling.center + steps * network.head.scaling.step
            call(ops.TARGET, array("f", values))
            wanted = forward.scale(network.head.scaling, values)
        elif turn % run == 0:
            wanted = int(rng.integers(min(learner.head.outputs + 1, last.rows)))
        if op == ops.RATE:
            learner.rate = int(2 ** rng.uniform(0, 26))
            call(op, bytearray(learner.rate.to_bytes(4, "little")))
        elif op == ops.APPLY:
            before = learner.state
            learner.apply()
            if learner.state != before:  # a board makes no call when nothing is gathered
                call(op, gathered)
        else:
            rule = {ops.LEARN: learner.learn, ops.STEP: learner.step, ops.GATHER: learner.gather}
            rule[op](x, wanted)
            number = wanted if not network.head.values else 0
            call(op + ops.ARGUMENT * number, gathered if op == ops.GATHER else None)
    return calls, results, learner.state
