"""Times resizes, filters, moves, arithmetic and colour beside OpenCV, on each type of sample.

pixact_bench favours the types that have been tuned, and this does not. Both libraries are called
from Python on one thread, and write into an array that exists.
"""

import argparse
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from python_peers import load, microseconds

TYPES = {"u8": "u1", "u16": "u2", "i16": "i2", "i32": "i4", "f32": "f4", "f64": "f8"}
SECONDS = 0.01  # For each timing.

# Their arguments come from tables, which a type checker cannot follow.
cv2 = load("cv2")
px = load("pixact")


@dataclass(frozen=True)
class Contest:
    name: str
    ours: Callable[..., Any]  # It takes `out`.
    theirs: Callable[..., Any]  # It takes `dst`.
    images_read: int = 1


def resizes(a: Any) -> Iterator[Contest]:
    filters = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
    for name, scale in [*product(filters, (0.3, 0.5, 0.7, 1.6)), ("area", 0.3), ("area", 0.7)]:
        shape = int(a.shape[0] * scale), int(a.shape[1] * scale)
        yield Contest(
            f"resize {name} {scale}",
            partial(px.resize, a, shape=shape, interpolation=name, antialias=False),
            partial(cv2.resize, a, shape[::-1], interpolation=filters.get(name, cv2.INTER_AREA)),
        )


def blurs(a: Any) -> Iterator[Contest]:
    for side in (3, 7, 15, 31):
        window = side, side
        yield Contest(
            f"box {side}",
            partial(px.box_filter, a, window, border="mirror"),
            partial(cv2.blur, a, window),
        )
        yield Contest(
            f"Gauss {side}",
            partial(px.gaussian_filter, a, side / 5, extent=window, border="mirror"),
            partial(cv2.GaussianBlur, a, window, side / 5),
        )


def moves(a: Any, mask: Any) -> Iterator[Contest]:
    yield Contest("mirror", partial(px.mirror, a, "left_right"), partial(cv2.flip, a, 1))
    yield Contest("transpose", partial(px.transpose, a), partial(cv2.transpose, a))
    yield Contest(
        "pad",
        partial(px.pad, a, left=8, top=8, right=8, bottom=8, border="reflect"),
        partial(cv2.copyMakeBorder, a, 8, 8, 8, 8, cv2.BORDER_REFLECT),
    )
    yield Contest("masked copy", partial(px.copy, a, mask=mask), partial(cv2.copyTo, a, mask))


def arithmetic(a: Any) -> Iterator[Contest]:
    b = a[::-1].copy()
    peers = {"add": "add", "multiply": "multiply", "divide": "divide", "abs_difference": "absdiff"}
    for name, peer in peers.items():
        yield Contest(name, partial(getattr(px, name), a, b), partial(getattr(cv2, peer), a, b), 2)
    yield Contest(
        "blend", partial(px.blend, a, b, 0.3, 0.7), partial(cv2.addWeighted, a, 0.3, b, 0.7, 0), 2
    )
    yield Contest(
        "compare",
        partial(px.compare_samples, a, b, "less"),
        partial(cv2.compare, a, b, cv2.CMP_LT),
        2,
    )
    yield Contest(
        "scale to u8",
        partial(px.cast, a, "uint8", scale=0.7),
        partial(cv2.convertScaleAbs, a, alpha=0.7),
    )
    for name in ("sqrt", "exp", "log") if a.dtype.kind == "f" else ():
        yield Contest(name, partial(px.evaluate, a, name), partial(getattr(cv2, name), a))


def colours(a: Any) -> Iterator[Contest]:
    yield Contest("grey", partial(px.to_grey, a), partial(cv2.cvtColor, a, cv2.COLOR_RGB2GRAY))
    yield Contest("extract", partial(px.select_channels, a, [1]), partial(cv2.extractChannel, a, 1))
    if a.shape[2] != 3:
        return
    for space in ("XYZ",) if a.dtype == np.uint16 else ("XYZ", "HSV", "HLS", "Lab", "Luv"):
        options = {"space": space.lower(), "transfer": "linear" if space == "XYZ" else "srgb"}
        there, back = getattr(cv2, f"COLOR_RGB2{space}"), getattr(cv2, f"COLOR_{space}2RGB")
        yield Contest(
            f"to {space}", partial(px.from_rgb, a, **options), partial(cv2.cvtColor, a, there)
        )
        yield Contest(
            f"from {space}",
            partial(px.to_rgb, px.from_rgb(a, **options), **options),
            partial(cv2.cvtColor, cv2.cvtColor(a, there), back),
        )


def contests(a: Any, mask: Any) -> Iterator[Contest]:
    yield from moves(a, mask)
    if a.dtype not in (np.int32, np.float64):
        yield from resizes(a)
        yield from blurs(a)
    if a.ndim == 2:
        yield from arithmetic(a)
    elif a.dtype in (np.uint8, np.uint16, np.float32):
        yield from colours(a)


def time_contest(contest: Contest, source: Any) -> list[float]:
    """pixact's time, OpenCV's and a copy's."""
    result = contest.ours()
    copied = np.ones((2, (contest.images_read * source.nbytes + result.nbytes) // 2), np.uint8)
    calls = [
        partial(contest.ours, out=np.zeros_like(result)),
        partial(contest.theirs, dst=contest.theirs()),
        partial(np.copyto, *copied),
    ]
    return [microseconds(call, lambda: None, SECONDS) for call in calls]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--size", default="1001x751", help="WIDTHxHEIGHT")
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))
    px.set_thread_count(1)
    cv2.setNumThreads(1)
    noise = np.random.default_rng(0).random((height, width, 4), np.float32)
    picture = cv2.normalize(cv2.GaussianBlur(noise, None, 3), None, 1, 255, cv2.NORM_MINMAX)
    mask = (picture[..., 0] > 128).astype(np.uint8)

    print("| Operation | pixact | OpenCV | Copy | Speed-up | Times a copy |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    speed_ups = []
    for (type_name, dtype), channels in product(TYPES.items(), (1, 3, 4)):
        samples = picture[..., :channels].squeeze() / (255 if type_name[0] == "f" else 1)
        source = samples.astype(dtype)
        for contest in contests(source, mask):
            if re.search(options.only, name := f"{contest.name} {type_name}x{channels}"):
                ours, theirs, copy = time_contest(contest, source)
                speed_ups.append(theirs / ours)
                ratios = f"{theirs / ours:.2f} | {ours / copy:.2f}"
                print(f"| {name} | {ours:.0f} | {theirs:.0f} | {copy:.0f} | {ratios} |")
    mean = statistics.geometric_mean(speed_ups)
    print(f"\nThe geometric mean of {len(speed_ups)} speed-ups is {mean:.2f}.")


if __name__ == "__main__":
    main()
