"""The stored form of a model's units, rate of readings and text inputs."""

from dataclasses import asdict

from microdelta.data.conventions import Conventions, Rate
from microdelta_firmware.model.stored import Fields, Stored, require


def stored(conventions: Conventions) -> Stored:
    return {
        "units": [{"column": name, "unit": unit} for name, unit in conventions.units.items()],
        "rate": conventions.rate and asdict(conventions.rate),
        "words": [{"column": name, "words": words} for name, words in conventions.words.items()],
    }


def read(fields: Fields) -> Conventions:
    return Conventions(
        dict(fields.parts("units", lambda part: (part.text("column"), part.text("unit")))),
        fields.part("rate", _read_rate) if fields.has("rate") else None,
        dict(fields.parts("words", lambda part: (part.text("column"), part.texts("words")))),
    )


def _read_rate(fields: Fields) -> Rate:
    rate = Rate(fields.real("hertz"), fields.real("slack"), fields.flag("assumed"))
    require(1e-30 < rate.hertz < 1e30 and 0 <= rate.slack < 100)
    return rate
