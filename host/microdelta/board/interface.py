"""Whether a program that was written for one model can use another in its place."""

from microdelta.data.table import listing
from microdelta.data.units import differ
from microdelta.model import Model
from udelta.labels import label_key

_FRONTS = {"row": "single readings", "window": "windows", "lags": "readings with their history"}


def difference(old: Model, new: Model) -> str | None:
    """The first that such a program would meet, in words that follow "The new model"."""
    if type(old.network.head) is not type(new.network.head):
        return f"predicts {new.task.PREDICTS}, and the old one {old.task.PREDICTS}"
    takes, took = (_FRONTS[model.network.front.TAG] for model in (new, old))
    if takes != took:
        return f"takes {takes}, and the old one {took}"
    inputs = [model.conventions.columns(model.inputs) for model in (old, new)]
    outputs = [model.targets * bool(model.network.head.values) for model in (old, new)]
    for what, (before, now) in (("inputs", inputs), ("targets", outputs)):
        if [*map(str.casefold, before)] != [*map(str.casefold, now)]:
            if sorted(before) == sorted(now):
                what += ", in another order,"
            return f"has the {what} {listing(now, 8)}, and the old one {listing(before, 8)}"
    for name, unit in new.conventions.units.items():
        if differ(before_unit := old.conventions.units.get(name, ""), unit):
            return f'has "{name}" in {unit}, and the old one in {before_unit}'
    rate, old_rate = new.conventions.rate, old.conventions.rate
    if rate and old_rate and rate.differs(old_rate):
        return f"takes readings at {rate}, and the old one at {old_rate}"
    return _other_words(old, new) or _other_spelling(old, new)


def _other_words(old: Model, new: Model) -> str | None:
    """A board refuses a word that its model does not know."""
    before, now = (
        {name.casefold(): words for name, words in model.conventions.words.items()}
        for model in (old, new)
    )
    for name in sorted(before.keys() | now.keys()):
        if name not in before or name not in now:
            takes, took = ("text", "a number") if name in now else ("a number", "text")
            return f'takes "{name}" as {takes}, and the old one as {took}'
        known = set(map(label_key, now[name]))
        if lost := [word for word in before[name] if label_key(word) not in known]:
            return f'does not know {listing(lost, 8)} as "{name}", which the old one does'
    return None


def _other_spelling(old: Model, new: Model) -> str | None:
    """A program's `== "True"` or `== "5kg"` would never hold again."""
    before = old.labels or ()
    spellings = {label_key(str(label)): label for label in before}
    for label in new.labels or ():
        if label not in before and (key := label_key(str(label))) in spellings:
            return f"answers {label!r} where the old one answers {spellings[key]!r}"
    return None
