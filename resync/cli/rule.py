"""`resync rule`."""

from __future__ import annotations

import sys

import click

from resync.engine import load_rules
from resync.project.options import require_known


@click.command()
@click.argument("name", required=False)
def rule(name: str | None) -> None:
    """Explain a rule with an example, or list them all."""
    rules = {each.name: each for each in load_rules()}
    if name is None:
        width = max(map(len, rules), default=0)
        click.echo("\n".join(f"{each.name:{width}}  {each.summary}" for each in rules.values()))
        return
    require_known([name], rules, "rule")
    page = rules[name].page()
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(page, code_theme="ansi_dark"))
    else:
        click.echo(page.rstrip("\n").encode())
