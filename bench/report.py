"""The benchmark's rows as Markdown, and as a plot of speed against accuracy."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from bench.measure import SPEED, Row

_HEAD = """# Speed

`make bench` writes this page. [Results](results.md#speed) says how it measures, and on what machine.

![Words a second against LAS](speed.svg)
"""


def line(row: Row) -> str:
    if row.value is None:
        return f"| {row.work} | {row.parser} | skipped | | | {row.note} |"
    ratios = [
        f"{row.value / peer.value if row.unit == SPEED else peer.value / row.value:.2f} × {peer.parser}"
        for peer in row.against
        if peer.value
    ]
    value, las = (
        f"{row.value:,.{int(row.value < 100)}f} {row.unit}",
        "" if row.las is None else f"{row.las:.1f}",
    )
    return f"| {row.work} | {row.parser} | {value} | {', '.join(ratios)} | {las} | {row.note} |"


def write_tables(parts: Mapping[str, Sequence[Row]], page: Path) -> None:
    """The sections of parts that were not run stay as they are."""
    old = page.read_text("utf-8").split("\n## ")[1:] if page.exists() else []
    sections = dict(section.split("\n", 1) for section in old)
    for name, rows in parts.items():
        head = ["", "| work | by | figure | speed ratio | LAS | note |", "|---|---|---:|---|---:|---|"]
        sections[name.capitalize()] = "\n".join([*head, *map(line, rows), ""])
    page.write_text(_HEAD + "".join(f"\n## {name}\n{table}" for name, table in sections.items()), "utf-8")


def plot(parts: Mapping[str, Sequence[Row]], file: Path) -> None:
    figure = Figure((7.5, 4), layout="constrained")
    axes = figure.subplots()
    for method, rows in parts.items():
        for row in (row for row in rows if row.las is not None):
            is_ours = row.parser == "Fronda"
            name = f"Fronda {method}" if is_ours else row.parser
            name += f", {row.work.partition(',')[0]}" if method == "bracket" else ""
            axes.scatter(row.value, row.las, color="#1a7f4b" if is_ours else "#777")
            axes.annotate(
                name,
                (row.value, row.las),
                (0, 7 if is_ours else -13),
                textcoords="offset points",
                ha="center",
            )
    axes.set(xscale="log", xlabel="words a second", ylabel="LAS, given words")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.12)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fronda"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
