"""The operations that learn. Each module here is the twin of one in reference/."""

from microdelta_firmware.compiler.ir import I32, Expr
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.learning.default import DefaultRule
from microdelta_firmware.compiler.kernel.learning.errors import Errors
from microdelta_firmware.compiler.kernel.learning.plain import PlainRules, gather_bytes
from microdelta_firmware.compiler.kernel.learning.replay import Replay
from microdelta_firmware.compiler.kernel.learning.stages import Stages
from microdelta_firmware.compiler.kernel.request import Operation, Request
from microdelta_firmware.compiler.kernel.scaling import Scaler
from microdelta_firmware.model import learning as rule
from udelta import ops


def learning_operations(layers: Layers) -> dict[int, Operation]:
    k, network = layers.k, layers.network
    stages = Stages(layers)
    errors = Errors(stages)
    default = DefaultRule(stages, errors)
    plain = PlainRules(stages, default)
    count_call = k.function(lambda label: _count_call(layers, label), 1)

    def begin(request: Request) -> Expr:
        label = k.let(request.number)
        with k.when(count_call(label)):
            k.give(ops.WRONG_LENGTH)
        return label

    def check_buffer(request: Request) -> None:
        with k.when(request.size.ne(gather_bytes(network))):
            k.give(ops.WRONG_LENGTH)

    def learn(request: Request) -> None:
        label = begin(request)
        if network.classes:
            Replay(stages, default).learn(label)
        else:
            default.step(label, rule.FULL_PACE)

    def step(request: Request) -> None:
        plain.run(ops.STEP, begin(request))

    def gather(request: Request) -> None:
        check_buffer(request)
        plain.run(ops.GATHER, begin(request))

    def apply(request: Request) -> None:
        check_buffer(request)
        plain.run(ops.APPLY, 0)

    def set_rate(request: Request) -> None:
        with k.when(request.size.ne(I32.size)):
            k.give(ops.WRONG_LENGTH)
        plain.set_rate(k.data(I32)[0])

    def prepare(_: Request) -> None:
        stages.waking[0] = 0  # a Ctrl-C may have stopped bytecode while it was set
        for stage in stages.all:
            with k.each(stage.layer.rows) as row:
                stage.update.move_clipped(row, 0)

    operations: dict[int, Operation] = {
        ops.LEARN: learn,
        ops.STEP: step,
        ops.GATHER: gather,
        ops.APPLY: apply,
        ops.RATE: set_rate,
        ops.PREPARE: prepare,
    }
    if network.targets is not None:
        scaler = Scaler(k, network.targets, errors.wanted)
        operations[ops.TARGET] = lambda request: scaler.read(request.kind, request.size)
    return operations


def _count_call(layers: Layers, label: Expr) -> None:
    """Take a spare output if the class is new. Gives 1, and changes nothing, if there is none."""
    k, steps, classes = layers.k, layers.state("steps"), layers.state("classes")
    if layers.network.classes:
        with k.when((label < 0) | (label > classes[0]) | (label >= layers.dense[-1].layer.rows)):
            k.give(1)
        with k.when(label.eq(classes[0])):
            classes[0] = label + 1
    with k.when(steps[0] < rule.STEPS_LIMIT):
        steps[0] = steps[0] + 1
