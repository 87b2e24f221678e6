"""A part of the page, from a template. Every value is escaped, so users' text stays text."""

import base64

import jinja2
from markupsafe import Markup

from microdelta.data.table import listing


def section(template: str, **values: object) -> Markup:
    """`template` is a file of templates/, without its ending."""
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values))


def share(part: float) -> str:
    return "-" if not part else "<0.1%" if part < 0.001 else f"{part:.1%}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("microdelta.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    base64=lambda content: base64.b64encode(content).decode(),
    number="{:,}".format,
    listing=listing,
    share=share,
)
