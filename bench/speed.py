"""Times bagwise beside its peers, and on the shapes of input that users meet."""

import argparse
from collections.abc import Callable
from pathlib import Path

import cases
import chart
import peers
from harness import ROOT, machine, print_setting


def main() -> None:
    def against_peers() -> None:
        arguments.chart.write_text(chart.draw(peers.race(), machine()), encoding="utf-8")

    sections: dict[str, Callable[[], None]] = {
        "peers": against_peers,
        "message": cases.message,
        "changes": cases.changes,
        "shapes": cases.shapes,
        "threads": cases.threads,
        "kernels": cases.kernels,
        "growth": cases.growth,
        "stream": cases.stream,
    }
    known = ", ".join(sections)
    parser = argparse.ArgumentParser("bench/run speed", description=__doc__)
    parser.add_argument("sections", nargs="*", default=sections, help=f"any of {known}")
    parser.add_argument(
        "--chart",
        type=Path,
        default=ROOT / "docs/speed.svg",
        help="where the section peers writes its chart (default: docs/speed.svg)",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"there is no section {min(unknown)}; choose from {known}")

    print_setting()
    for section in arguments.sections:
        sections[section]()


if __name__ == "__main__":
    main()
