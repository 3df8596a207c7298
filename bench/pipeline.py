"""Times the chains of bench/pipeline.cpp from Python, and their first call."""

import argparse
import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import pixact as px

WIDTH, HEIGHT = 1920, 1080
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
ROUNDS = 7


def boxes_in_frame(count: int) -> Any:
    """A single box is the frame. Several have from a tenth to half of each side."""
    if count == 1:
        return [(0, 0, WIDTH, HEIGHT)]
    random, frame = np.random.default_rng(0), np.array([WIDTH, HEIGHT])
    sizes = random.integers(frame // 10, frame // 2, (count, 2))
    return np.hstack([random.integers(0, frame - sizes), sizes])


def backend(name: str) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
    """How a library takes a NumPy array, and how it waits for a result."""
    library = importlib.import_module(name)
    if name == "torch":
        return lambda array: library.from_numpy(array).cuda(), lambda _: library.cuda.synchronize()
    if name == "cupy":
        return library.asarray, lambda result: result.device.synchronize()
    if name == "jax":
        return library.device_put, library.block_until_ready
    return np.asarray, lambda _: None


def microseconds(call: Callable[[], Any], wait: Callable[[Any], Any], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count - 1):
        call()
    wait(call())
    return 1e6 * (time.perf_counter() - start) / count


def report(name: str, count: int, side: int) -> None:
    place, wait = backend(name)
    random = np.random.default_rng(0)
    shapes = (HEIGHT, WIDTH), (HEIGHT // 2, WIDTH // 2, 2)
    frame = tuple(place(random.integers(0, 256, shape, np.uint8)) for shape in shapes)
    wait(px.copy(frame[0]))  # Starts the GPU.
    boxes = boxes_in_frame(count)
    pipeline = px.Pipeline().nv12_to_rgb("bt601", "limited").crop_to_box()
    pipeline = pipeline.resize(shape=side, antialias=False).normalize(MEAN, DEVIATION)

    def call() -> Any:
        return pipeline.batch(frame, boxes=boxes)

    first = microseconds(call, wait, 1)
    calls = 5 if name == "numpy" else 200
    later = np.median([microseconds(call, wait, calls) for _ in range(ROUNDS)])
    print(f"| {name} | {count} of {side}x{side} | {later:.1f} | {first / 1000:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", choices=["numpy", "torch", "cupy", "jax"])
    print("| Library | Result | Microseconds | First call, ms |\n| --- | --- | ---: | ---: |")
    for name in parser.parse_args().libraries:
        report(name, 1, 640)
        report(name, 64, 224)


if __name__ == "__main__":
    main()
