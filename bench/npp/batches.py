"""Times nppiResizeBatch with its lists on the GPU, beside NVIDIA's.

The two sets of libraries have the same sonames, so each runs in a process of its own.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gpu import Gpu
from sweep import environment_for, library_folders

ROTATION_BYTES = 200 << 20  # Four times an H100's cache.
MAX_BATCHES = 32
PITCH = 512
MODES = {"NN": 1, "LINEAR": 2, "CUBIC": 4, "SUPER": 8}
PIXEL_BYTES = {"8u_C1R": 1, "8u_C3R": 3, "32f_C3R": 12}
DESCRIPTOR = np.dtype("u8, i4, 2i4", align=True)


@dataclass(frozen=True)
class Job:
    count: int
    source: tuple[int, int]
    destination: tuple[int, int]
    form: str

    def __str__(self) -> str:
        sizes = ("x".join(map(str, size)) for size in (self.source, self.destination))
        return f"{self.count} of {' to '.join(sizes)} | `{self.form}`"


JOBS = [
    *(Job(8, (1920, 1080), (1280, 720), form) for form in PIXEL_BYTES),
    *(Job(32, (640, 480), (224, 224), form) for form in PIXEL_BYTES),
    Job(4, (64, 64), (32, 32), "8u_C3R"),
]


def batches_of(job: Job, gpu: Gpu, arena: int) -> list[dict[str, Any]]:
    """The arguments of batches that share no image."""
    free = arena

    def listed(size: tuple[int, int]) -> int:
        nonlocal free
        step = -(-size[0] * PIXEL_BYTES[job.form] // PITCH) * PITCH
        images = [(free + n * step * size[1], step, size) for n in range(job.count)]
        free += job.count * step * size[1]
        return gpu.upload(np.array(images, DESCRIPTOR))

    common = {
        "nMaxWidth": job.destination[0],
        "nMaxHeight": job.destination[1],
        "pBatchROI": gpu.upload(
            np.array([0, 0, *job.source, 0, 0, *job.destination] * job.count, "i4")
        ),
        "nBatchSize": job.count,
        "nppStreamCtx": gpu.npp_context(),
    }
    batches: list[dict[str, Any]] = []
    while free - arena < ROTATION_BYTES and len(batches) < MAX_BATCHES:
        batches.append(
            common | {"pBatchSrc": listed(job.source), "pBatchDst": listed(job.destination)}
        )
    return batches


def time_jobs(folder: Path) -> None:
    """Prints a line for each job, with a time for each mode."""
    from npp_binding import FUNCTIONS, Npp

    npp, gpu = Npp(folder), Gpu()
    arena = gpu.allocate(3 * ROTATION_BYTES)
    gpu.clear(arena, 3 * ROTATION_BYTES)
    for job in JOBS:
        function = FUNCTIONS[f"nppiResizeBatch_{job.form}_Advanced_Ctx"]
        batches = batches_of(job, gpu, arena)
        for mode in MODES.values():
            calls: list[Callable[[], Any]] = [
                npp.bind(function, each | {"eInterpolation": mode}) for each in batches
            ]
            if status := calls[0]():
                raise RuntimeError(f"{function.name} returned {status}")
            print(f"{gpu.microseconds(calls):.1f}", end=" ")
        print()


def main() -> None:
    ours, theirs = (
        subprocess.check_output(
            [sys.executable, __file__, str(folder)], env=environment_for(folder), text=True
        ).splitlines()
        for folder in library_folders()
    )
    print(f"| Batch | Pixels | {' | '.join(f'`{mode}`' for mode in MODES)} |")
    print("| --- | --- |" + " ---: |" * len(MODES))
    for job, mine, peers in zip(JOBS, ours, theirs, strict=True):
        cells = map(" / ".join, zip(mine.split(), peers.split(), strict=True))
        print(f"| {job} | {' | '.join(cells)} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        time_jobs(Path(sys.argv[1]))
    else:
        main()
