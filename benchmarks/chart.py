"""Draw docs/speed.svg from the results of `encoding.py --json RESULTS`: `chart.py RESULTS`."""

import json
import sys
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt
from encoding import JOBS
from harness import HERE

GOAL = 2
INK, BAR, DOT = "#1f2933", "#3d7dd8", "#0b2f63"


def draw(axes, title, results):
    ratios = [[ours / theirs for ours, theirs, _ in cells.values()] for cells in results.values()]
    means = list(map(geometric_mean, ratios))
    axes.barh(list(results), means, 0.62, color=BAR)
    for row, (mean, cells) in enumerate(zip(means, ratios, strict=True)):
        axes.plot(cells, [row] * len(cells), "|", color=DOT, markersize=7)
        axes.text(0.54, row, f"{mean:.1f}x", va="center", fontsize=8, color="white", weight="bold")
    axes.axvline(1, color=INK, linewidth=1)
    axes.axvline(GOAL, color=INK, linewidth=0.6, linestyle=":")
    axes.set_xscale("log")
    axes.set_xticks([1, 2, 4, 8], ["1x", "2x", "4x", "8x"])
    axes.set(xlim=(0.5, 16), ylim=(len(results) - 0.5, -0.5))
    axes.minorticks_off()
    axes.set_title(title.replace("`", "").replace(", ", "\n"), fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)


def main():
    results = json.loads(Path(sys.argv[1]).read_text())
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tokenmill", "font.size": 9})
    figure, panels = plt.subplots(
        1, len(results), figsize=(10.5, 3.9), sharey=True, layout="constrained", squeeze=False
    )
    for axes, (job, cells) in zip(panels[0], results.items(), strict=True):
        draw(axes, JOBS[job][2], cells)
    figure.supxlabel(
        "Speed as a multiple of the fastest peer's. Bars: mean of four corpora. Ticks: each corpus.",
        fontsize=9,
    )
    figure.savefig(HERE.parent / "docs" / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
