"""Times every operation's example on awkward layouts and sizes, and prints a table.

It looks for cliffs: each figure is the time of a pixel, as a multiple of its time in a packed
12-megapixel image of noise. Calls come from Python and write to arrays that exist.
"""

import argparse
import inspect
import re
from functools import partial

from example_calls import EXAMPLES, Images, Layout, formats_of

import pixact as px

USUAL = Layout(3000, 4000)
LAYOUTS = {
    "100 MP": Layout(10_000, 10_000),
    "Unaligned": Layout(2998, 3998, inset=1),
    "Flat": Layout(3000, 4000, is_flat=True),
    "One row": Layout(1, 2_000_000),
    "One column": Layout(2_000_000, 1),
}


def pixel_seconds(
    images: Images, name: str, layout: Layout, sample_type: str, channels: int
) -> float:
    function = getattr(px.operations, name)
    source = images.source(layout, sample_type, channels)
    arguments = images.arguments(name, layout, sample_type, channels)
    takes_out = "out" in inspect.signature(function).parameters
    call = partial(function, source if takes_out else source.copy(), **arguments)
    results = call()
    each = results if isinstance(results, tuple) else [results]
    if takes_out and all(isinstance(result, images.arrays.ndarray) for result in each):
        call = partial(call, out=results)
    return images.seconds(call) / (layout.rows * layout.columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", default="", help="a regular expression, such as 'blend u8x1'")
    options = parser.parse_args()
    time_of = partial(pixel_seconds, Images(options.device == "cuda"))
    print("| Operation | 12 MP, microseconds | " + " | ".join(LAYOUTS) + " |")
    print("| --- |" + " ---: |" * (len(LAYOUTS) + 1))
    for name in EXAMPLES:
        for index, (sample_type, channels) in enumerate(formats_of(name)):
            title = f"{name} {sample_type}x{channels}"
            if not re.search(options.only, title):
                continue
            try:
                usual = time_of(name, USUAL, sample_type, channels)
            except (ValueError, TypeError) as refusal:  # The example suits another format.
                print(f"| {title} | {refusal} |")
                continue
            cells = [title, f"{usual * USUAL.rows * USUAL.columns * 1e6:.0f}"]
            for label, layout in LAYOUTS.items():
                try:
                    skips = label == "100 MP" and index > 0
                    ratio = 0 if skips else time_of(name, layout, sample_type, channels)
                    cells.append("" if skips else f"{ratio / usual:.1f}")
                except ValueError:  # Such as a crop that does not fit.
                    cells.append("refused")
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
