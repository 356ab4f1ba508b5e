"""Recall against tokens, as an SVG file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure

Curves = Mapping[str, Sequence[tuple[float, float]]]
"""For each contender, points of mean tokens and recall in percent."""


def draw(path: Path, title: str, presets: Curves, rivals: Curves) -> None:
    figure = Figure((12, 6), layout="constrained")
    panels = {"Against rivals": {"Turnkeep (balanced)": presets["balanced"], **rivals}, "Presets": presets}
    for axes, (heading, curves) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        for n, (name, points) in enumerate(curves.items()):
            colour = colormaps["tab20"](2 * (n - 1) % 20 + (n > 10)) if n else "black"
            axes.plot(
                *zip(*points, strict=True), label=name, color=colour, marker="osD^v<>PX*"[n % 10], lw=1.3 + (not n)
            )
        axes.set(title=f"{heading}, on {title}", xlabel="Tokens in the request, on average", ylim=(0, 100))
        axes.set(ylabel="Questions with all their evidence, %")
        axes.grid(alpha=0.3)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2 if len(curves) < 9 else 4, fontsize=9)
    path.parent.mkdir(exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "recall"}):
        figure.savefig(path, metadata={"Date": None})
