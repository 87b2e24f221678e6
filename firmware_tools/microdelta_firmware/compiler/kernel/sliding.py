"""Moving the origins of inputs that have drifted out of their range."""

from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.scaling import Scaler
from microdelta_firmware.model import sliding as rule


def slide(layers: Layers, scaler: Scaler) -> None:
    """After the present input."""
    k, x = layers.k, layers.x
    origins, strains = layers.state("origin"), layers.state("strain")
    bits = (x.high - x.low).bit_length() + rule.TRACKING_BITS
    with k.each(x.count) as column:
        value, (home, span) = k.let(x[column]), scaler.home(column)
        away, strain = k.let(origins[column] - home), k.let(strains[column])
        side = k.let(value.eq(x.high) - value.eq(x.low))
        with k.when(side | away | strain, seldom=True):
            with k.when(strain > rule.STRAIN_AT_HOME):
                strain.set(k.select(side, strain - 1, 0))
            with k.otherwise(), k.when(side):
                strain.set(side * k.clip(strain * side + 1, 1, rule.STRAIN_AT_HOME))
                with k.when(strain * side >= k.select(away, rule.STRAIN_AWAY, rule.STRAIN_AT_HOME)):
                    push = (span >> rule.PUSH_BITS) + (k.absolute(away) >> rule.HASTE_BITS)
                    away.set(k.select(side * away < 0, 0, away + side * push))
            with k.when(side.eq(0)):
                strain.add((strain < 0) - (strain > 0))
                with k.when(away):
                    away.add((value * span + (1 << bits) // 2) >> bits)
            size = k.absolute(away)
            with k.when(size > span << rule.REACH_BITS):
                strain.set(rule.GIVEN_UP)
                size.set(0)
            strains[column] = strain
            origins[column] = k.select(size <= span >> rule.HOME_BITS, home, home + away)
