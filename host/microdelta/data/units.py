"""Units of measurement: finding one in a name, and telling whether two are the same."""

import re
import unicodedata
from functools import lru_cache

# Each unit's usual symbol, then its other spellings, as `_plain` leaves them.
_SPELLINGS = """
    c °c *c ^c oc degc degreesc celsius degreescelsius centigrade
    f °f *f ^f degf degreesf fahrenheit degreesfahrenheit
    k °k kelvin
    ° deg degree degrees
    °/s dps deg/s deg/sec °/sec degrees/s
    rad radian radians
    % %rh rh% percent pct
    v volt volts vdc
    mv millivolt millivolts
    a amp amps ampere amperes
    w watt watts
    n newton newtons
    ω ohm ohms
    kω kohm kohms
    g gram grams
    lb lbs lbf pound pounds
    m meter meters metre metres
    in inch inches
    m/s2 m/s/s ms-2 m/sec2
    hpa mbar millibar
    lx lux
    rpm r/min 1/min
    s sec secs second seconds
    ms msec millis milliseconds
    us usec micros microseconds
    ns nanos nanoseconds
    min mins minute minutes
    h hr hour hours
"""
_SYMBOLS = {name: line.split()[0] for line in _SPELLINGS.splitlines() for name in line.split()}
_SYMBOL = re.compile(
    r"[%°*].{0,3}|.{1,4}/.{1,4}|[mkuµμnhM]?(?:[VAWNJTgsmlLΩ]|Pa|Hz|Nm|bar|Ohms?)|[CFK]|"
    r"cm|ft|oz|pp[mb]|dBm?|psi|atm|mmHg|inHg|mph|kph"
)
# temp (°C), temp [°C], temp °C, temp_degC, temp/°C and temp in °C.
_AT_THE_END = re.compile(
    r"(.*?\S)(?: ?[(\[]([^()\[\]]{1,20})[)\]]|(?: in | ?/ ?|[ _])([^ _]{1,20}))"
)
_TEMPERATURE = re.compile(r"temp|^t$", re.IGNORECASE)


def _plain(unit: str) -> str:
    text = unicodedata.normalize("NFKC", unit.replace("º", "°")).strip("()[] ")
    return re.sub(r"[ .·]|\^(?=[-\d])", "", text).replace("μ", "u")


@lru_cache(1024)
def symbol(unit: str) -> str:
    """What all spellings of one unit share."""
    text = _plain(unit)
    if re.fullmatch(r"M(?:Pa|W|Hz|Ω)", text):  # case tells mega from milli
        return text
    return _SYMBOLS.get(text.lower(), text.lower())


def differ(first: str, second: str) -> bool:
    """Whether both are stated, and are not the same."""
    return bool(first and second) and symbol(first) != symbol(second)


@lru_cache(1024)
def is_unit(text: str) -> bool:
    plain = _plain(text)
    return bool(_SYMBOL.fullmatch(plain)) or (len(plain) > 1 and plain.lower() in _SYMBOLS)


@lru_cache(1024)
def split_name(name: str) -> tuple[str, str]:
    """A column's name without its unit, and that unit or ""."""
    match = _AT_THE_END.fullmatch(name) if len(name) < 200 else None
    if match is None:
        return name, ""
    bare, bracketed, loose = match.groups()
    if bracketed:
        found = is_unit(bracketed)
    elif len(loose) == 1:  # phase_A and motor_C are no amperes and degrees
        found = loose == "%" or (loose.upper() in "CFK" and bool(_TEMPERATURE.search(bare)))
    else:
        found = loose.lower() not in ("in", "min") and is_unit(loose)
    return (bare, bracketed or loose) if found else (name, "")
