"""The plain rules' constant c, as a kernel takes it. The host runs this module too."""

from array import array

NO_PLAIN_RULES = "This model has no plain rules: leave out the rate, or train it with --bits 16."


def rate_number(rate: float) -> int:
    """c in Q22. It is rounded to float32 first, which is all that most boards have."""
    if not (isinstance(rate, (int, float)) and 0.999e-6 < rate <= 15):
        raise ValueError("A board takes rates from 0.000001 to 15, not %r." % (rate,))
    return (int(array("f", [rate])[0] * (1 << 23)) + 1) >> 1
