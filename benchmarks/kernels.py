#!/usr/bin/env python3
"""Time resync's rewrite of each corpus kernel against the expert version and the original. See docs/benchmarks.md."""

from __future__ import annotations

import argparse
import statistics
import sys
import tomllib
from pathlib import Path

from resync import api
from resync.validate import Fault, Launch, NotRun, Version, read_launch, time_on_gpu
from resync.validate.toolchain import device

LAUNCHES = Path(__file__).resolve().with_name("launches.toml")
HANG_SECONDS = 2.0


def time_migrations(launch: Launch) -> list[float]:
    """Microseconds of the rewrite, of the expert version, and of the form with waits if the corpus has that."""
    changes = api.check([launch.file]).plan().contents()
    if not changes:
        raise NotRun("resync did not rewrite it")
    others = (launch.file.with_name(name) for name in ("expert.cu", "syncwarp.cu"))
    return time_on_gpu([Version(launch.file, changes), *(Version(each) for each in others if each.exists())], launch)


def time_original(launch: Launch) -> str:
    try:
        (microseconds,) = time_on_gpu([Version(launch.file)], launch, HANG_SECONDS)
    except Fault as fault:
        return "hangs" if fault.kind == "hang" else "faults"
    return f"{microseconds:.1f}"


def main() -> None:
    launches = {table["name"]: table for table in tomllib.loads(LAUNCHES.read_text())["launch"]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(launches)}; by default, all")
    names = parser.parse_args().names or list(launches)
    if unknown := [name for name in names if name not in launches]:
        parser.error(f"the corpus has no kernel {unknown[0]}")
    if (card := device()) is None:
        sys.exit("there is no GPU here")

    print(f"Microseconds for one launch on {card.name}\n")
    print("| Kernel | Original | Expert | Rewrite | Rewrite / expert |\n| --- | --- | --- | --- | --- |")
    ratios, gains = [], []
    for name in names:
        launch = read_launch(launches[name], LAUNCHES)
        try:
            rewrite, expert, *waits = time_migrations(launch)
            original = time_original(launch)
        except (Fault, NotRun) as failure:
            print(f"| `{name}` | | | | not timed: {failure} |", flush=True)
            continue
        ratios.append(rewrite / expert)
        gains += [f"`{name}` takes {rewrite / each:.3f} of the {each:.1f} of its `__syncwarp` form." for each in waits]
        print(f"| `{name}` | {original} | {expert:.1f} | {rewrite:.1f} | {ratios[-1]:.3f} |", flush=True)
    if len(ratios) < len(names):
        sys.exit("some kernels were not timed, so there is no mean")
    print(f"| geometric mean | | | | {statistics.geometric_mean(ratios):.3f} |")
    print("", *gains, sep="\n")


if __name__ == "__main__":
    main()
