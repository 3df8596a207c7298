"""usage: timer.py LIBRARY_FOLDER WIDTH HEIGHT < NAMES

Times functions on one folder of libraries, and prints a line of JSON for each.
"""

import json
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from gpu import Gpu
from npp_binding import FUNCTIONS, Npp
from nppgen.table import Function
from workload import Workload, planes_of


def level_of(work: Workload, function: Function, addresses: list[int]) -> float:
    """The mean magnitude of part of the first result, to see that both libraries did the job."""
    for plane, address in zip(planes_of(function), addresses, strict=True):
        if plane.is_output:
            row = address + work.height // 3 * work.step(plane)
            count = max(work.width // 2, 1) * plane.samples
            samples = work.gpu.download(row, count, plane.dtype).astype("f8")
            return float(np.abs(np.nan_to_num(samples, posinf=0, neginf=0)).mean())
    return 0


def main(folder: Path, width: int, height: int) -> None:
    npp, gpu = Npp(folder), Gpu()
    work = Workload(gpu, width, height)

    @cache
    def copy_microseconds(count: int) -> float:
        return gpu.microseconds([partial(gpu.copy, *each) for each in work.copies(count)])

    for name in sys.stdin.read().split():
        function = FUNCTIONS[name]
        frames = work.frames(function)
        calls = [npp.bind(function, arguments) for arguments, _ in frames]
        result: dict[str, Any] = {"name": name, "status": calls[0]()}
        if result["status"] >= 0:
            result["level"] = level_of(work, function, frames[0][1])
            result["time"] = gpu.microseconds(calls)
            result["copy"] = copy_microseconds(work.bytes_moved(function))
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
