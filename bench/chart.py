"""usage: chart.py OUTPUT.svg TITLE=TABLE...

Draws the speed-ups in tables that pixact_bench and npp/sweep.py printed: a panel for each table, a
row for each group of operations, and a dot for each line.
"""

import html
import math
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

# The first pattern that matches a name gives its group.
GROUPS = {
    "Pipelines": "^pipeline",
    "Warps": "Warp|Rotate|Remap|^(persp|affine|remap)",
    "Resizing": "Resize|^resize",
    "Rank filters, morphology": "Median|FilterM(in|ax)|Erode|Dilate|Morph|^rank",
    "Labels, edges, distances": "Canny|^(label|region|canny|distance|watershed)",
    "Linear filters": "Filter|SumWindow|GradientVector|^(filter|convolve)",
    "Histograms, tables": "Histogram|LUT|^(histogram|lut|curve|equalize|clahe)",
    "Statistics": "nppi(Sum|Mean|Min|Max|Norm|Dot|Count|MSE|PSNR|SSIM|Rect)|Integral|^(stat|integ)",
    "Colour": "To|Twist|Gamma|YC|^(colour|bayer)",
    "Arithmetic, copies": "",
}
LOWEST, HIGHEST = 0.25, 32
LABELS_WIDTH, PANEL_WIDTH, GAP, TOP, ROW_HEIGHT = 170, 330, 26, 34, 26
MEETS, MISSES, LOSES = "#1a7f64", "#8c959f", "#cf222e"
LEGEND = {
    MEETS: "twice the peer, or within 1.25 times a copy",
    MISSES: "neither",
    LOSES: "over 5% slower",
}


@dataclass(frozen=True)
class Result:
    speed_up: float
    times_a_copy: float

    @property
    def colour(self) -> str:
        if self.speed_up < 1 / 1.05:
            return LOSES
        return MEETS if self.speed_up >= 2 or self.times_a_copy <= 1.25 else MISSES


def read_table(path: Path) -> dict[str, list[Result]]:
    groups, heading = defaultdict(list), []
    for line in path.read_text(encoding="utf-8").splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if "Speed-up" in cells:
            heading = cells
        elif cells and (row := dict(zip(heading, cells, strict=True)))["Speed-up"][:1].isdigit():
            group = next(name for name, pattern in GROUPS.items() if re.search(pattern, cells[0]))
            groups[group].append(Result(float(row["Speed-up"]), float(row["Times a copy"])))
    return groups


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{html.escape(words)}</text>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="2.6" fill="{colour}" opacity=".7"/>'


def panel(left: int, title: str, groups: dict[str, list[Result]]) -> list[str]:
    def x_of(ratio: float) -> float:
        steps = math.log(min(max(ratio, LOWEST), HIGHEST) / LOWEST)
        return left + PANEL_WIDTH * steps / math.log(HIGHEST / LOWEST)

    bottom = TOP + ROW_HEIGHT * len(GROUPS)
    shapes = [text(left + PANEL_WIDTH / 2, TOP - 14, title)]
    for ratio in (0.5, 1, 2, 4, 8, 16, HIGHEST):
        stroke = "#24292f" if ratio == 1 else "#d8dee4"
        shapes.append(f'<path d="M{x_of(ratio):.0f} {TOP}V{bottom}" stroke="{stroke}"/>')
        shapes.append(text(x_of(ratio), bottom + 15, f"{ratio}x" + "+" * (ratio == HIGHEST)))
    for row, name in enumerate(GROUPS):
        for index, result in enumerate(groups[name]):
            y = TOP + ROW_HEIGHT * row + 6 + index * 5 % 14
            shapes.append(dot(x_of(result.speed_up), y, result.colour))
    return shapes


def main(output: Path, tables: list[str]) -> None:
    shapes = [
        text(LABELS_WIDTH - 8, TOP + ROW_HEIGHT * row + 17, name, "end")
        for row, name in enumerate(GROUPS)
    ]
    for index, table in enumerate(tables):
        title, _, path = table.rpartition("=")
        shapes += panel(LABELS_WIDTH + index * (PANEL_WIDTH + GAP), title, read_table(Path(path)))
    width, height = (
        LABELS_WIDTH + len(tables) * (PANEL_WIDTH + GAP),
        TOP + ROW_HEIGHT * len(GROUPS) + 50,
    )
    x = LABELS_WIDTH
    for colour, meaning in LEGEND.items():
        shapes += [dot(x, height - 14, colour), text(x + 8, height - 10, meaning, "start")]
        x += 7 * len(meaning) + 30
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
    opening += ' font-family="sans-serif" font-size="12">'
    paper = '<rect width="100%" height="100%" fill="white"/>'
    output.write_text("\n".join([opening, paper, *shapes, "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
