"""Precision and success plots, as in the paper's Fig. 2-4."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from manet_ros.evaluation.scores import Scores
from manet_ros.files import replacing

COLUMNS = 4


def _literal(text: str) -> str:
    return text.replace("$", r"\$")  # or matplotlib reads a name as mathematics


def _plot(axes: Axes, trackers: dict[str, Scores], names: list[str], rate: str, title: str) -> None:
    entries = []
    for index, (tracker, scores) in enumerate(trackers.items()):
        protocol, curves = scores.protocol, scores.curves(names)
        x, y = (
            (protocol.distances, curves.precision)
            if rate == "pr"
            else (protocol.overlaps, curves.success)
        )
        (line,) = axes.plot(x, 100 * y, linestyle=["-", "--", "-."][index % 3], linewidth=2)
        entries.append((protocol.rates(curves)[rate], tracker, line))
    entries.sort(key=lambda entry: -entry[0])
    axes.legend(
        [line for *_, line in entries],
        [f"[{value:.1f}] {_literal(tracker)}" for value, tracker, _ in entries],
        loc="lower right" if rate == "pr" else "lower left",
        fontsize="small",
    )
    axes.set(
        title=_literal(title),
        xlabel="Centre error threshold (px)" if rate == "pr" else "Overlap threshold",
        ylabel="Precision (%)" if rate == "pr" else "Success (%)",
        ylim=(0, 101),
    )
    axes.margins(x=0)
    axes.grid(alpha=0.3)


def save_plots(folder: Path, trackers: dict[str, Scores], attributes: dict[str, list[str]]) -> None:
    """precision.png and success.png, and attributes.png if there are attributes."""
    first = next(iter(trackers.values()))
    panels = {
        "precision": [(first.names, "pr", f"Precision, PR at {first.protocol.pixels} px")],
        "success": [(first.names, "sr", "Success, SR")],
        "attributes": [(names, "sr", f"{a} ({len(names)})") for a, names in attributes.items()],
    }
    for name, plots in panels.items():
        if not plots:
            continue
        rows, columns = -(-len(plots) // COLUMNS), min(len(plots), COLUMNS)
        figure = Figure(figsize=(5 * columns, 4 * rows), layout="constrained")
        for index, plot in enumerate(plots, start=1):
            _plot(figure.add_subplot(rows, columns, index), trackers, *plot)
        with replacing(folder / f"{name}.png") as scratch:
            figure.savefig(scratch, dpi=120)
