"""The arguments of each operation's example, at any size."""

import importlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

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


class Images:
    """Noise in NumPy or CuPy arrays. Equal requests get the same array."""

    def __init__(self, on_gpu: bool) -> None:
        self.arrays: Any = importlib.import_module("cupy") if on_gpu else np
        self.wait = self.arrays.cuda.Device().synchronize if on_gpu else lambda: None
        self._image = cache(self._make_image)

    def _make_image(self, layout: Layout, sample_type: str, channels: int, seed: int) -> Any:
        dtype = np.dtype(f"{sample_type[0]}{int(sample_type[1:]) // 8}")
        tile = np.random.default_rng(seed).integers(0, 256, TILE_SAMPLES).astype(dtype)
        if layout.is_flat:
            tile[:] = 100
        shape = (layout.rows, layout.columns + 3 * layout.inset, channels)
        count = int(np.prod(shape))
        samples = self.arrays.tile(self.arrays.asarray(tile), count // TILE_SAMPLES + 1)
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

    def source(self, layout: Layout, sample_type: str, channels: int) -> Any:
        return self._image(layout, sample_type, channels, 1)

    def arguments(
        self, name: str, layout: Layout, sample_type: str, channels: int
    ) -> dict[str, Any]:
        return {
            key: self._other_image(value["image"], layout, sample_type, channels)
            if isinstance(value, dict)
            else value
            for key, value in EXAMPLES[name]["arguments"].items()
        }

    def seconds(self, call: Callable[[], Any]) -> float:
        """The best of three calls with their waits, or the time of one if that is long."""

        def once() -> float:
            self.wait()
            start = time.perf_counter()
            call()
            self.wait()
            return time.perf_counter() - start

        first = once()
        return first if first > 0.02 else min(first, once(), once())


def formats_of(name: str) -> list[tuple[str, int]]:
    example = EXAMPLES[name]
    taken = [(t, c) for t, c in FORMATS if t in example["types"] and c in example["channels"]]
    return taken or [(example["types"][0], example["channels"][0])]
