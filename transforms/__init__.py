"""resync's own rules, one to a file."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from resync.rewrite.faults import Rule


def rules() -> list[Rule]:
    examples = Path(__file__).with_name("examples")
    modules = [
        import_module(f"{__name__}.{module.name}")
        for module in iter_modules(__path__)
        if not module.name.startswith("_")
    ]
    return [replace(module.RULE, examples=examples) for module in modules]
