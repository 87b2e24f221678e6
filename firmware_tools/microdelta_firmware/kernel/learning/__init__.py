"""The operations that learn."""

from microdelta_firmware.kernel.layers import Layers
from microdelta_firmware.kernel.request import Operation, Request
from microdelta_firmware.kernel.update import Update
from udelta import ops


def learning_operations(layers: Layers) -> dict[int, Operation]:
    updates = {
        index: Update(dense) for index, dense in enumerate(layers.dense) if dense.layer.learns
    }

    def prepare(_: Request) -> None:
        for index, update in updates.items():
            with layers.k.each(layers.dense[index].layer.rows) as row:
                update.refresh(row)

    return {ops.PREPARE: prepare}
