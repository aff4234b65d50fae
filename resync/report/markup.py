"""HTML built so that text is escaped unless it was made here."""

from __future__ import annotations

from html import escape

from resync.report.styling import printable


class Markup(str):
    pass


def element(tag: str, /, *children: str, **attributes: str) -> Markup:
    """`class_` and `data_rule` stand for the attributes `class` and `data-rule`."""
    listed = "".join(f' {name.strip("_").replace("_", "-")}="{_text(value)}"' for name, value in attributes.items())
    content = "".join(child if isinstance(child, Markup) else _text(child) for child in children)
    return Markup(f"<{tag}{listed}>{content}</{tag}>")


def prose(message: str) -> Markup:
    """A message, with what it quotes in backticks set as code."""
    pieces = message.split("`") if message.count("`") % 2 == 0 else [message]
    return element("span", *(element("code", piece) if index % 2 else piece for index, piece in enumerate(pieces)))


def _text(text: str) -> str:
    return escape(printable(text))
