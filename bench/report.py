#!/usr/bin/env python3
"""Turn the files of `bench.py --json` into Markdown tables, on standard output, and one chart.

Each file gets a table and a panel, with the file's name as its title.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from operations import OPERATIONS
from scores import PREPARATION, Score, mean_ratio, score, summary

Run = dict[tuple[str, str], Score]  # by workload and size

PEERS = {
    "ort": "ONNX Runtime",
    "openvino": "OpenVINO",
    "xla": "XLA",
    "torch": "PyTorch",
    "inductor": "Inductor",
    "numpy": "NumPy",
    "iree": "IREE",
}
WIN, LOSS = "#1f6fb4", "#c8321e"


def read_run(path: Path) -> Run:
    run = {}
    for label, row in json.loads(path.read_text()).items():
        name, size = label.split(" ", 1)
        if size != PREPARATION and (result := score(row)):
            run[name, size] = result
    if not run:
        raise ValueError("no row has times of both isobit and a peer")
    return run


def microseconds(seconds: float | str) -> str:
    if isinstance(seconds, str):
        return seconds
    value = seconds * 1e6
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def share_of_peak(name: str, size: str, seconds: float | str, peak: float) -> str:
    if name not in OPERATIONS or isinstance(seconds, str):
        return ""
    return f"{OPERATIONS[name](*map(int, size.split('x'))) / seconds / (peak * 1e9):.0%}"


def table(run: Run, peak: float | None) -> str:
    """Losses are bold."""
    peak = peak if any(name in OPERATIONS for name, _ in run) else None
    columns = {"workload": "---", "size": "---", "isobit, µs": "---:", "fastest peer, µs": "---:", "peer": "---"}
    columns |= dict.fromkeys(["ratio", *(["isobit, of peak", "peer, of peak"] if peak else [])], "---:")
    rows = [list(columns), list(columns.values())]
    for (name, size), row in run.items():
        times = row.ours, row.peer_seconds
        ratio = f"{row.ratio:.2f}" if row.ratio >= 1 else f"**{row.ratio:.2f}**"
        shares = [share_of_peak(name, size, seconds, peak) for seconds in times] if peak else []
        rows.append([f"`{name}`", size, *map(microseconds, times), PEERS.get(row.peer, row.peer), ratio, *shares])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def draw_panel(axes: Axes, title: str, run: Run, limits: tuple[float, float]) -> None:
    """A line for each workload, with a dot for each size."""
    names = list(dict.fromkeys(name for name, _ in run))
    for line, name in enumerate(names):
        ratios = [row.ratio for (other, _), row in run.items() if other == name]
        for step, ratio in enumerate(ratios):
            area, color = 14 + 56 * (step + 1) ** 2 / len(ratios) ** 2, WIN if ratio >= 1 else LOSS
            marker = "o" if ratio else "x"
            axes.scatter(ratio or limits[0] * 1.1, line, area, color, marker=marker, alpha=0.7, zorder=3)
    ticks = [2.0**power for power in range(-10, 11) if limits[0] <= 2.0**power <= limits[1]]
    axes.set(xscale="log", xlim=limits, ylim=(len(names) - 0.4, -0.6))
    axes.set_xticks(ticks, [f"{tick:g}" if tick >= 1 else f"1/{1 / tick:g}" for tick in ticks])
    axes.set_yticks(range(len(names)), names)
    axes.minorticks_off()
    axes.axvspan(limits[0], 1, color=LOSS, alpha=0.07, linewidth=0)
    axes.axvline(1, color="black", linewidth=0.8)
    if mean := mean_ratio(list(run.values())):
        axes.axvline(mean, color=WIN, linewidth=1, linestyle="--")
    axes.set_title(
        f"{title}: {mean:.2f}x" if mean else f"{title}: crosses mark failures", loc="left", fontweight="bold"
    )
    axes.grid(color="#e6e6e6", linewidth=0.6)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def draw(runs: dict[str, Run], path: Path) -> None:
    # A fixed salt and no date keep the file the same for the same figures.
    plt.rcParams.update({"font.size": 9, "svg.hashsalt": "isobit", "svg.fonttype": "none"})
    ratios = [row.ratio for run in runs.values() for row in run.values() if row.ratio]
    limits = min([0.6, *ratios]) / 1.3, max([2, *ratios]) * 1.3
    columns = min(len(runs), 2)
    lines = [len({name for name, _ in run}) + 1 for run in runs.values()]
    heights = [max(lines[start : start + columns]) for start in range(0, len(lines), columns)]
    size = 5.2 * columns, 0.2 * sum(heights) + 0.5 * len(heights) + 0.8
    figure, grid = plt.subplots(
        len(heights), columns, figsize=size, height_ratios=heights, squeeze=False, layout="constrained"
    )
    for axes, (title, run) in zip(grid.flat, runs.items()):
        draw_panel(axes, title, run, limits)
    for axes in grid.flat[len(runs) :]:
        axes.remove()
    figure.suptitle("Time of the fastest peer over isobit's. Larger dots are larger sizes.")
    keys = {
        "isobit is faster": Line2D([], [], color=WIN, marker="o", linestyle=""),
        "isobit is slower": Line2D([], [], color=LOSS, marker="o", linestyle=""),
        "geometric mean": Line2D([], [], color=WIN, linestyle="--"),
    }
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys), frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="RUN.json", nargs="+", type=Path)
    parser.add_argument("--chart", type=Path, help="an .svg or .png file to write")
    parser.add_argument("--peak", type=float, metavar="GFLOPS", help="of f32 multiply-adds, on all threads of the runs")
    options = parser.parse_args()
    runs = {}
    for path in options.files:
        try:
            runs[path.stem] = read_run(path)
        except (OSError, ValueError) as error:
            parser.error(f"cannot read {path}: {error}")
    for title, run in runs.items():
        print(f"### {title}\n\n{summary(list(run.values()))}.\n\n{table(run, options.peak)}\n")
    if options.chart:
        draw(runs, options.chart)


if __name__ == "__main__":
    main()
