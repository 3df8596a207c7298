"""Batches of resizes whose lists are on the GPU, against the same batches on the host."""

import ctypes
import os
import random
import sys
from subprocess import run

import numpy as np
import pytest
from npp_binding import FUNCTIONS, GpuMemory, HostMemory, our_npp, require_gpu
from npp_resizes import CUBIC, LANCZOS, LINEAR, NEAREST, SUPER

DESCRIPTOR = np.dtype("u8, i4, 2i4", align=True)
TYPES = {"8u": "u1", "16f": "f2", "32f": "f4"}
UNTOUCHED = 7
CUDA_ERROR_ASSERT = 710
NPP_NULL_POINTER_ERROR = -8
FAULTS = [
    "null pointer",
    "step too small",
    "step that is not a multiple",
    "pointer that is not aligned",
    "source region",
    "destination region",
]


def random_entries(numbers):
    """A source's size and region, then a destination's. Regions may reach outside."""

    def image(most):
        width, height = numbers.randint(1, most), numbers.randint(1, 40)
        corner = numbers.randint(-2, width - 1), numbers.randint(-2, height - 1)
        return (width, height), (*corner, numbers.randint(3, width + 3), numbers.randint(3, 43))

    def whole(*size):
        return size, (0, 0, *size)

    wide_filter = (*whole(900, 30), *whole(3, 1))
    columns_first = (*whole(3000, 2), *whole(2, 300))
    return [wide_filter, columns_first] + [(*image(200), *image(200)) for _ in range(6)]


class Batch:
    def __init__(self, memory, form, entries):
        self.memory, self.form = memory, form
        name, layout = form.split("_")
        shape, noise = (int(layout[-2]),), np.random.default_rng(5)
        memory.clear()
        self.blanks = [np.full(to[::-1] + shape, UNTOUCHED, TYPES[name]) for *_, to, _ in entries]
        sources = [noise.uniform(0, 255, e[0][::-1] + shape).astype(TYPES[name]) for e in entries]
        self.sources, self.destinations = (
            np.array([(memory.put(i), i.strides[0], i.shape[1::-1]) for i in images], DESCRIPTOR)
            for images in (sources, self.blanks)
        )
        self.regions = np.array([(*e[1], *e[3]) for e in entries], "i4")

    def caller(self, mode, largest=(200, 300), stream=None):
        arguments = {
            "nMaxWidth": largest[0],
            "nMaxHeight": largest[1],
            "pBatchSrc": self.memory.put(self.sources),
            "pBatchDst": self.memory.put(self.destinations),
            "pBatchROI": self.memory.put(self.regions),
            "nBatchSize": len(self.regions),
            "eInterpolation": mode,
            "nppStreamCtx": (stream,),
        }
        function = FUNCTIONS[f"nppiResizeBatch_{self.form}_Advanced_Ctx"]
        return lambda: our_npp().call(function, arguments)

    def results(self):
        images = zip(self.destinations["f0"].tolist(), self.blanks, strict=True)
        return [self.memory.get(address, blank).tobytes() for address, blank in images]


def on_the_host(form, entries, mode):
    batch = Batch(HostMemory(), form, entries)
    assert batch.caller(mode)() == 0
    return batch.results()


@pytest.fixture(scope="module")
def gpu():
    require_gpu()
    return GpuMemory()


@pytest.mark.parametrize("mode", [NEAREST, LINEAR, CUBIC, LANCZOS, SUPER])
@pytest.mark.parametrize("form", ["8u_C1R", "8u_C3R", "8u_AC4R", "16f_C4R", "32f_C1R", "32f_C3R"])
def test_lists_on_the_gpu_give_the_hosts_bytes(gpu, form, mode):
    numbers = random.Random(f"{form} {mode}")
    entries = random_entries(numbers)
    batch = Batch(gpu, form, entries)
    # The largest size is only a hint.
    assert batch.caller(mode, numbers.choice([(200, 300), (50, 5), (0, -1)]))() == 0
    assert batch.results() == on_the_host(form, entries, mode)


def replay(batch):
    """Captures a batch, runs the graph, and returns CUDA's status for its stream."""
    driver = ctypes.CDLL("libcuda.so.1")
    stream, graph, runnable = (ctypes.c_void_p() for _ in range(3))
    assert driver.cuStreamCreate(ctypes.byref(stream), 0) == 0
    call = batch.caller(LINEAR, stream=stream.value)
    assert driver.cuStreamBeginCapture_v2(stream, 0) == 0
    assert call() == 0
    assert driver.cuStreamEndCapture(stream, ctypes.byref(graph)) == 0
    assert batch.results() == [blank.tobytes() for blank in batch.blanks]
    assert driver.cuGraphInstantiateWithFlags(ctypes.byref(runnable), graph, ctypes.c_uint64()) == 0
    assert driver.cuGraphLaunch(runnable, stream) == 0
    return driver.cuStreamSynchronize(stream)


def test_a_graph_resizes_all_but_an_entry_with_nothing_to_write(gpu):
    entries = random_entries(random.Random(1))
    batch = Batch(gpu, "8u_C3R", entries)
    batch.regions[0, 6] = 0
    assert replay(batch) == 0
    assert batch.results()[0] == batch.blanks[0].tobytes()
    assert batch.results()[1:] == on_the_host("8u_C3R", entries, LINEAR)[1:]


@pytest.mark.usefixtures("gpu")
def test_a_bad_entry_fails_a_graph():
    """In a process of its own, because that ends the context."""
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    child = run([sys.executable, __file__], capture_output=True, text=True, env=os.environ | paths)
    assert child.stdout.strip() == str(CUDA_ERROR_ASSERT), child.stderr
    assert "entry:5" in child.stderr
    assert "null pointer" in child.stderr


def spoil(batch, entry, fault):
    if fault == "null pointer":
        batch.sources["f0"][entry] = 0
    elif fault == "step too small":
        batch.destinations["f1"][entry] = 0
    elif fault == "step that is not a multiple":
        batch.sources["f1"][entry] += 1
    elif fault == "pointer that is not aligned":
        batch.sources["f0"][entry] += 1
    else:
        batch.regions[entry, 0 if fault == "source region" else 4] = 1000


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_entry_gets_the_hosts_status(gpu, fault, capfd, monkeypatch):
    entries = random_entries(random.Random(2))
    batch, on_host = (Batch(memory, "32f_C1R", entries) for memory in (gpu, HostMemory()))
    for each in (batch, on_host):
        spoil(each, 3, fault)
        spoil(each, 6, "null pointer")
    status = on_host.caller(LINEAR)()
    monkeypatch.setenv("PIXACT_NPP_LOG", "1")
    assert batch.caller(LINEAR)() == status < 0
    expected = on_the_host("32f_C1R", entries, LINEAR)
    for entry in (3, 6):
        expected[entry] = batch.blanks[entry].tobytes()
    assert batch.results() == expected
    printed = capfd.readouterr()
    assert not printed.out
    assert "entry 3 of the batch" in printed.err
    assert fault in printed.err
    assert Batch(gpu, "32f_C1R", entries).caller(LINEAR)() == 0


def test_every_entry_of_a_long_batch_is_checked(gpu):
    batch = Batch(gpu, "8u_C1R", [((2, 2), (0, 0, 2, 2)) * 2] * 300)
    spoil(batch, 299, "null pointer")
    assert batch.caller(LINEAR, (2, 2))() == NPP_NULL_POINTER_ERROR


if __name__ == "__main__":
    spoiled = Batch(GpuMemory(), "8u_C3R", random_entries(random.Random(1)))
    spoil(spoiled, 5, "null pointer")
    print(replay(spoiled))
