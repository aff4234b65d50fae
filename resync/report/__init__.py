"""Results as people and other programs read them. Nothing here reads a file or prints."""

from importlib import import_module

from resync.report.results import Location, Results
from resync.report.styling import Palette

__all__ = ["FORMATS", "FORMATS_WITH_EDITS", "Location", "Palette", "Results", "render"]

# Each is a module here with a function `render`, imported only when it is asked for.
FORMATS = ("full", "concise", "json", "sarif", "github", "html")
FORMATS_WITH_EDITS = ("sarif", "html")


def render(results: Results, output_format: str, palette: Palette) -> str:
    if output_format not in FORMATS:
        raise ValueError(f"unknown output format `{output_format}`; choose from {', '.join(FORMATS)}")
    text: str = import_module(f"{__name__}.{output_format}").render(results, palette)
    return text
