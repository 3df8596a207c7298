"""Times every operation's example from Python, Java and the command line, and prints a table.

It looks for what an interface adds. Python and Java make a new result each time, and wait for it.
The command's figure is the whole process, on TIFF files.
"""

import argparse
import math
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from example_calls import BUILD, EXAMPLES, Images, Layout, formats_of
from numpy.typing import NDArray

import pixact as px

IMAGE_NAME = re.compile(r"(?<= )(same|half2?|[uif]\d+(:\d+x\d+)?)(?= |$)")


@dataclass(frozen=True)
class Case:
    name: str
    source: NDArray[Any]
    others: list[NDArray[Any]]

    @property
    def words(self) -> str:
        return f"{self.name.replace('_', '-')} {EXAMPLES[self.name]['flags']}".strip()


class Java:
    """Hands cases to tests/java/Timings.java, in the format of `pixact selftest --record`."""

    def __init__(self, on_gpu: bool) -> None:
        jars = f"{BUILD}/java/pixact.jar:{BUILD}/java/pixact-tests.jar"
        command = ["java", "--enable-native-access=ALL-UNNAMED", "-cp", jars, "Timings"]
        self._process = subprocess.Popen(
            [*command, "DEVICE" if on_gpu else "HOST"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def seconds(self, case: Case) -> float:
        to_java, from_java = self._process.stdin, self._process.stdout
        assert to_java and from_java
        to_java.write(f"case {case.words}\n".encode())
        for image in [case.source, *case.others]:
            rows, columns, channels = np.atleast_3d(image).shape
            role = "source" if image is case.source else "argument"
            sample_type = f"{image.dtype.kind}{8 * image.itemsize}"
            to_java.write(f"{role} {columns} {rows} {sample_type} {channels}\n".encode())
            to_java.write(image.tobytes())
        to_java.write(b"end\n")
        to_java.flush()
        return float(from_java.readline())


def command_seconds(case: Case, device: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{index}.tif" for index in range(1 + len(case.others))]
        for file, image in zip(files, [case.source, *case.others], strict=True):
            px.write(Path(folder, file), image)
        others = iter(files[1:])
        words = IMAGE_NAME.sub(lambda found: next(others, found[0]), case.words).split()
        start = time.perf_counter()
        subprocess.run(
            ["pixact", *words, files[0], "out.tif", "--device", device], cwd=folder, check=True
        )
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--size", default="4000x3000", help="WIDTHxHEIGHT")
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--no-commands", action="store_true", help="each would start CUDA")
    options = parser.parse_args()
    on_gpu = options.device == "cuda"
    columns, rows = map(int, options.size.split("x"))
    images, java, table = Images(on_gpu), Java(on_gpu), []
    print("| Operation | Python, microseconds | Java | Command |\n| --- | ---: | ---: | ---: |")
    for name in filter(re.compile(options.only).search, EXAMPLES):
        sample_type, channels = formats_of(name)[0]
        source = images.source(Layout(rows, columns), sample_type, channels)
        arguments = images.arguments(name, Layout(rows, columns), sample_type, channels)
        call = partial(getattr(px.operations, name), source.copy(), **arguments)
        try:
            call()
        except (ValueError, TypeError) as refusal:  # The example suits another size.
            print(f"| {name} | {refusal} |")
            continue
        arrays = [source, *(v for v in arguments.values() if isinstance(v, type(source)))]
        first, *others = (np.atleast_2d(array.get() if on_gpu else array) for array in arrays)
        case = Case(name, first, others)
        times = [images.seconds(call), java.seconds(case), math.nan]
        if EXAMPLES[name]["is_command"] and not options.no_commands:
            times[2] = command_seconds(case, options.device)
        table.append(times)
        print(f"| {name} {sample_type}x{channels} | {microseconds(times)} |", flush=True)
    known = ([each for each in column if each > 0] for column in zip(*table, strict=True))
    means = [statistics.geometric_mean(column) if column else math.nan for column in known]
    print(f"| Geometric mean | {microseconds(means)} |")


def microseconds(times: list[float]) -> str:
    return " | ".join(f"{1e6 * each:.1f}" if each > 0 else "" for each in times)


if __name__ == "__main__":
    main()
