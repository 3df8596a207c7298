"""Running out of memory is a MemoryError, and the next call recovers."""

import os

import pytest
from array_libraries import need_gpu, run_python

import pixact as px


def test_on_the_host():
    script = """
import os, resource, numpy as np, pixact as px, pytest
image = np.full((8000, 8000), 7, np.uint8)
calls = [
    lambda: px.rotate(image, 90),  # The result.
    lambda: px.resize(image[:, ::-1], shape=9, interpolation="nearest"),  # A packed copy.
    lambda: px.rotate(image, 90, out=image),  # The library's scratch memory.
]
px.rotate(image[:900, :900], 90)
usual = resource.getrlimit(resource.RLIMIT_AS)
in_use = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (in_use + (16 << 20), usual[1]))
for call in calls:
    pytest.raises(MemoryError, call)
    assert px.rotate(image[:900, :900], 90).min() == 7
resource.setrlimit(resource.RLIMIT_AS, usual)
assert [call().min() for call in calls] == [7, 7, 7]
"""
    run_python("-c", script)


@pytest.mark.skipif(
    not os.environ.get("PIXACT_TEST_LONG"), reason="it takes the GPU from other programs"
)
@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_on_the_gpu(package):
    need_gpu()
    xp = pytest.importorskip(package)
    where = {"device": "cuda"} if package == "torch" else {}
    image = xp.full((1 << 14, 1 << 15), 7, dtype=xp.uint8, **where)
    calls = [
        lambda: px.rotate(image, 180),
        lambda: px.resize(image[:, ::2], shape=9, interpolation="nearest"),
        lambda: px.rotate(image, 180, out=image),
    ]
    taken, size = [], 1 << 38
    while size >= 1 << 27:
        try:
            taken.append(xp.empty(size, dtype=xp.uint8, **where))
        except (MemoryError, RuntimeError):
            size //= 2
    for call in calls:
        with pytest.raises(MemoryError):
            call()
    taken.clear()
    (xp.cuda.empty_cache if package == "torch" else xp.get_default_memory_pool().free_all_blocks)()
    assert [px.min_max(call()) for call in calls] == [(7, 7)] * 3
