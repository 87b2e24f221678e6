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
            strain.set(k.clip(strain + k.select(side, 1, -1), 0, rule.STRAIN_AT_HOME))
            strains[column] = strain
            with k.when(side):
                with k.when(strain >= k.select(away, rule.STRAIN_AWAY, rule.STRAIN_AT_HOME)):
                    haste = k.absolute(away) >> rule.HASTE_BITS
                    push = side * ((span >> rule.PUSH_BITS) + haste)
                    away.set(k.select(side * away < 0, 0, away + push))
            with k.otherwise(), k.when(away):
                away.add((value * span + (1 << bits) // 2) >> bits)
            with k.when(k.absolute(away) < span >> rule.HOME_BITS):
                away.set(0)
            reach = k.let(span << rule.REACH_BITS)
            origins[column] = home + k.clip(away, -reach, reach)
