"""`resync server`."""

import sys

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False, help="Some clients always pass this.")
def server() -> None:
    """Run the language server on standard input and output."""
    from resync.server import serve

    sys.exit(serve())
