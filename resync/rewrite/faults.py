"""The interface between a rule and the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from resync.analysis.divergence.causes import Cause
from resync.analysis.events import Event, Frame, Trace
from resync.analysis.program import Analysis
from resync.model.nodes import Node
from resync.rewrite.plan import History, Intent


@dataclass(eq=False, repr=False)
class Fault:
    """What a rule has found, and the repair that it asks for."""

    frame: Frame
    node: Node
    message: str
    causes: Sequence[Cause] = ()
    intent: Intent | None = None
    title: str = ""  # of the fix
    obstacle: str | None = None  # why there is no safe fix; with an intent, why that one is unsafe
    severity: Literal["error", "warning"] = "error"
    event: tuple[Trace, Event] | None = None  # to show which threads reach it
    breaks_build: bool = False  # the code no longer compiles, so a fix cannot break a caller that is out of view

    @property
    def has_safe_fix(self) -> bool:
        return self.intent is not None and not self.obstacle


@dataclass(frozen=True)
class Rule:
    name: str
    summary: str
    explanation: str  # Markdown
    find: Callable[[Analysis, History], Iterable[Fault]]
    examples: Path | None = None  # a folder with NAME.before.cu, and perhaps NAME.after.cu and NAME.near_miss.cu
    # Only a barrier's rule holds in HIP. A legacy fix spells out what the lanes already did, so it adds no race.
    family: Literal["barrier", "race", "mask", "legacy", "other"] = "other"

    def page(self) -> str:
        sections = [f"# {self.name}", self.summary, self.explanation.strip()]
        for stem, heading in (("before", "Before"), ("after", "After"), ("near_miss", "Correct as it is")):
            if self.examples and (example := self.examples / f"{self.name}.{stem}.cu").exists():
                sections.append(f"## {heading}\n\n```cuda\n{example.read_text(encoding='utf-8')}```")
        return "\n\n".join(sections) + "\n"
