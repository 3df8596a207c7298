"""Times every operation's example on awkward layouts and sizes, and prints a table.

It looks for cliffs: each figure is the time of a pixel, as a multiple of its time in a packed
12-megapixel image of noise. Calls come from Python and write to arrays that exist.
"""

import argparse
import importlib
import inspect
import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import pixact as px

BUILD = Path(os.environ.get("PIXACT_BUILD", "build"))
EXAMPLES = json.loads((BUILD / "python/examples.json").read_text("utf-8"))
FORMATS = [("u8", 1), ("u8", 3), ("u16", 4), ("f32", 1)]
TILE_SAMPLES = 1_000_003


@dataclass(frozen=True)
class Layout:
    rows: int
    columns: int
    inset: int = 0  # From the corner of a wider image.
    is_flat: bool = False


USUAL = Layout(3000, 4000)
LAYOUTS = {
    "100 MP": Layout(10_000, 10_000),
    "Unaligned": Layout(2998, 3998, inset=1),
    "Flat": Layout(3000, 4000, is_flat=True),
    "One row": Layout(1, 2_000_000),
    "One column": Layout(2_000_000, 1),
}


class Timer:
    def __init__(self, on_gpu: bool) -> None:
        self._arrays: Any = importlib.import_module("cupy") if on_gpu else np
        self._wait = self._arrays.cuda.Device().synchronize if on_gpu else lambda: None
        self._image = cache(self._make_image)

    def _make_image(self, layout: Layout, sample_type: str, channels: int, seed: int) -> Any:
        dtype = np.dtype(f"{sample_type[0]}{int(sample_type[1:]) // 8}")
        tile = np.random.default_rng(seed).integers(0, 256, TILE_SAMPLES).astype(dtype)
        if layout.is_flat:
            tile[:] = 100
        shape = (layout.rows, layout.columns + 3 * layout.inset, channels)
        count = int(np.prod(shape))
        samples = self._arrays.tile(self._arrays.asarray(tile), count // TILE_SAMPLES + 1)
        return samples[:count].reshape(shape)[:, layout.inset :][:, : layout.columns]

    def _other_image(self, kind: str, layout: Layout, sample_type: str, channels: int) -> Any:
        if kind.startswith("half"):
            half = Layout((layout.rows + 1) // 2, (layout.columns + 1) // 2, layout.inset)
            return self._image(half, sample_type, 1 + (kind == "half2"), 2)
        if kind == "same":
            return self._image(layout, sample_type, channels, 2)
        own_type, _, size = kind.partition(":")
        if not size:
            return self._image(layout, own_type, 1, 2)[..., 0]
        columns, rows = map(int, size.split("x"))
        image = self._image(Layout(rows, columns), own_type, 1, 2)[..., 0]
        return image[0] if rows == 1 else image

    def _seconds(self, call: Callable[[], Any]) -> float:
        self._wait()
        start = time.perf_counter()
        call()
        self._wait()
        return time.perf_counter() - start

    def pixel_seconds(self, name: str, layout: Layout, sample_type: str, channels: int) -> float:
        arguments = {
            key: self._other_image(value["image"], layout, sample_type, channels)
            if isinstance(value, dict)
            else value
            for key, value in EXAMPLES[name]["arguments"].items()
        }
        function = getattr(px.operations, name)
        source = self._image(layout, sample_type, channels, 1)
        takes_out = "out" in inspect.signature(function).parameters
        call = partial(function, source if takes_out else source.copy(), **arguments)
        results = call()
        each = results if isinstance(results, tuple) else [results]
        if takes_out and all(isinstance(result, self._arrays.ndarray) for result in each):
            call = partial(call, out=results)
        seconds = self._seconds(call)
        if seconds < 0.002:
            seconds = min(self._seconds(call) for _ in range(3))
        return seconds / (layout.rows * layout.columns)


def formats_of(name: str) -> list[tuple[str, int]]:
    example = EXAMPLES[name]
    taken = [(t, c) for t, c in FORMATS if t in example["types"] and c in example["channels"]]
    return taken or [(example["types"][0], example["channels"][0])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", default="", help="a regular expression, such as 'blend u8x1'")
    options = parser.parse_args()
    timer = Timer(options.device == "cuda")
    print("| Operation | 12 MP, microseconds | " + " | ".join(LAYOUTS) + " |")
    print("| --- |" + " ---: |" * (len(LAYOUTS) + 1))
    for name in EXAMPLES:
        for index, (sample_type, channels) in enumerate(formats_of(name)):
            title = f"{name} {sample_type}x{channels}"
            if not re.search(options.only, title):
                continue
            try:
                usual = timer.pixel_seconds(name, USUAL, sample_type, channels)
            except (ValueError, TypeError) as refusal:  # The example suits another format.
                print(f"| {title} | {refusal} |")
                continue
            cells = [title, f"{usual * USUAL.rows * USUAL.columns * 1e6:.0f}"]
            for label, layout in LAYOUTS.items():
                try:
                    skips = label == "100 MP" and index > 0
                    ratio = 0 if skips else timer.pixel_seconds(name, layout, sample_type, channels)
                    cells.append("" if skips else f"{ratio / usual:.1f}")
                except ValueError:  # Such as a crop that does not fit.
                    cells.append("refused")
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
