"""HTML in which every string is text, unless it is already `Html`."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files


class Html(str):
    """Markup that is safe as it stands."""


def tag(name: str, *children: object, **attributes: str) -> Html:
    opening = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inner = "".join(child if isinstance(child, Html) else escape(str(child)) for child in children)
    return Html(f"<{name}{opening}>" + ("" if name == "img" else f"{inner}</{name}>"))


def table(header: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "") -> Html:
    """Each row starts with its name. A cell that is `Html` is a whole `td`."""
    body = [
        tag(
            "tr",
            tag("th", name, scope="row"),
            *(cell if isinstance(cell, Html) else tag("td", cell) for cell in cells),
        )
        for name, *cells in rows
    ]
    head = tag("tr", *(tag("th", tag("span", name), scope="col") for name in header))
    whole = tag("table", tag("thead", head), tag("tbody", *body), class_=kind)
    return tag("div", whole, class_="scroll")


def picture(svg: bytes, description: str) -> Html:
    return tag(
        "img", src=f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}", alt=description
    )


def section(title: str, *parts: str) -> Html:
    """A part that is plain text becomes a paragraph."""
    blocks = (part if isinstance(part, Html) else tag("p", part) for part in parts if part)
    return tag("section", tag("h2", title), *blocks)


def page(title: str, *parts: Html) -> str:
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', title)}{tag('style', Html(style))}</head>"
        f"{tag('body', tag('h1', title), *parts)}</html>\n"
    )
