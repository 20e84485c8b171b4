#!/usr/bin/env python3
"""Draws the README's chart, docs/speed.svg, from the first table under "Latency" in docs/performance.md.

It needs Matplotlib, and takes no arguments.
"""

from itertools import dropwhile, takewhile
from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).resolve().parent.parent / "docs"
COLOURS = {"against ONNX Runtime": "#1f6fb2", "against OpenVINO": "#e69f00"}
BAR_HEIGHT = 0.4


def latency_rows() -> list[dict[str, str]]:
    """Returns each row of the table as its cells by their headings."""
    section = (DOCS / "performance.md").read_text(encoding="utf-8").partition("## Latency")[2]
    from_table = dropwhile(lambda line: not line.startswith("|"), section.splitlines())
    table = takewhile(lambda line: line.startswith("|"), from_table)
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def draw(rows: list[dict[str, str]]) -> None:
    # Text stays text, and the same table gives the same file.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ingot", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(7, 3.2), layout="constrained")
    for index, (heading, colour) in enumerate(COLOURS.items()):
        places = [row + (index - 0.5) * BAR_HEIGHT for row in range(len(rows))]
        medians = [float(row[heading].split()[0]) for row in rows]
        bars = axes.barh(places, medians, BAR_HEIGHT, color=colour, label=heading)
        axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row["model"] for row in rows])
    axes.invert_yaxis()
    axes.set_xlabel("Ingot's speed as a multiple of the peer's")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(latency_rows())
