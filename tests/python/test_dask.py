"""pixact.dask gives the bytes of a single call, however the images are chunked."""

import inspect
import json
import os
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from array_libraries import noise, run_python

import pixact as px

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pd = pytest.importorskip("pixact.dask")

BUILD = Path(os.environ.get("PIXACT_BUILD", "build"))
EXAMPLES = json.loads((BUILD / "python/examples.json").read_text("utf-8"))
ROUNDS = 10 if os.environ.get("PIXACT_TEST_LONG") else 2
BORDERS = ["constant", "replicate", "reflect", "mirror", "wrap", "keep"]
FILTERS = ["nearest", "linear", "cubic", "lanczos"]


@pytest.fixture
def random(request):
    with dask.config.set(scheduler="sync"):
        yield np.random.default_rng(zlib.crc32(request.node.name.encode()))


def image_of(random, shape, dtype):
    return noise(shape, np.dtype(dtype), int(random.integers(1000)))


def chunked(array, random):
    """Uneven chunks, of which some are empty and some a pixel thick."""

    def cut(length):
        cuts = random.integers(0, length + 1, random.integers(0, 3))
        cuts = [*cuts, *np.minimum(cuts[:1] + random.integers(0, 3), length)]
        return tuple(np.diff([0, *sorted(cuts), length]).tolist())

    return da.from_array(array, tuple(map(cut, array.shape)))


def assert_same(lazy, expected):
    if isinstance(expected, tuple):
        assert type(lazy) is type(expected)
        for field, wanted in zip(dask.persist(*lazy), expected, strict=True):
            assert field is None if wanted is None else assert_same(field, wanted) is None
        return
    actual = np.asarray(lazy.compute())
    assert actual.dtype == lazy.dtype
    assert all(np.isnan(n) or n == m for n, m in zip(lazy.shape, actual.shape, strict=True))
    if not isinstance(expected, np.ndarray):
        assert (actual.dtype.kind == "f") == (np.array(expected).dtype.kind == "f")
        expected = np.array(expected, actual.dtype)
    np.testing.assert_array_equal(actual, expected, strict=True)
    if actual.dtype.kind == "f":
        assert ((np.signbit(actual) == np.signbit(expected)) | np.isnan(actual)).all()


def check(random, name, source, *arguments, **keywords):
    def lazy(value):
        is_image = isinstance(value, np.ndarray) and value.shape[:1] != (3,) and value.ndim > 1
        return chunked(value, random) if is_image else value

    lazy_keywords = {key: lazy(value) for key, value in keywords.items()}
    result = getattr(pd, name)(chunked(source, random), *map(lazy, arguments), **lazy_keywords)
    assert_same(result, getattr(px, name)(source.copy(), *arguments, **keywords))


def dtype_of(name):
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


# convolve's example is a flat list, where the function takes rows.
@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() & set(pd.__all__) - {"convolve"}))
def test_each_operation_on_its_example(random, name):
    assert inspect.signature(getattr(pd, name)) == inspect.signature(getattr(px, name))
    example = EXAMPLES[name]
    for _ in range(ROUNDS):
        dtype = dtype_of(random.choice(example["types"]))
        source = image_of(random, (75, 130, random.choice(example["channels"])), dtype)
        arguments = dict(example["arguments"])
        for key, value in arguments.items():
            if value == {"image": "same"}:
                arguments[key] = image_of(random, source.shape, dtype)
            elif isinstance(value, dict):
                kind, _, size = value["image"].partition(":")
                shape = (65536,) if key == "table" else source.shape[:2]
                shape = tuple(map(int, size.split("x")))[::-1] if size and key != "table" else shape
                arguments[key] = image_of(random, shape, dtype_of(kind))
        check(random, name, source, **arguments)


@pytest.mark.parametrize("layout", ["HW", "CHW", "NHW", "NHWC", "NCHW"])
def test_layouts(random, layout):
    source = image_of(random, [{"N": 2, "H": 21, "W": 30, "C": 3}[axis] for axis in layout], "u1")
    mask = image_of(random, (21, 30), "u1") > 99
    check(random, "add", source, source[..., ::-1].copy(), layout=layout)
    check(random, "multiply", source, 1.5, layout=layout)
    check(random, "to_grey", source, layout=layout)
    check(random, "copy", source, mask=mask, layout=layout)
    check(random, "box_filter", source, 5, layout=layout)
    check(random, "quarter_turn", source, -1, layout=layout)
    check(random, "resize", source, shape=(9, 40), layout=layout)
    check(random, "rotate", source, 100, layout=layout)
    check(random, "equalize", source, layout=layout)
    check(random, "histogram", source, mask=mask, layout=layout)
    check(random, "mean_deviation", source, per_channel=True, layout=layout)
    if "C" not in layout:
        check(random, "label", source > 128, layout=layout)


@pytest.mark.parametrize("border", BORDERS)
def test_borders_and_halos_wider_than_chunks(random, border):
    for _ in range(ROUNDS):
        source = image_of(random, (random.integers(1, 90), random.integers(1, 120), 2), "f4")
        edges = {"border": border, "fill": (5, 6)}
        check(random, "box_filter", source, random.integers(1, 30, 2), **edges)
        check(random, "box_filter", source, (33, 36), **edges)  # These are added in blocks.
        check(random, "gaussian_filter", source, random.uniform(0, 5), **edges)
        check(random, "gaussian_filter", source, 9, extent=(3, 15), keep_channels=[1], **edges)
        check(random, "sharpen", source, sigma=random.choice([0, 1.3]), **edges)
        for name in ("convolve", "correlate"):
            check(random, name, source, random.random(random.integers(1, 9, 2)).tolist(), **edges)
        check(random, "window_sum", source, (33, 4), **edges)
        check(random, "pad", source, left=-1, right=150, top=random.integers(99), **edges)


@pytest.mark.parametrize("border", BORDERS)
def test_morphology_with_lopsided_elements(random, border):
    for _ in range(ROUNDS):
        source = image_of(random, (random.integers(1, 50), random.integers(1, 60)), "u1")
        footprint = random.random(random.integers(1, 9, 2)) < 0.5
        heights = random.integers(0, 50, (4, 7)).tolist()
        check(random, "erode", source > 20, footprint, border=border)
        check(random, "opening", source, footprint, border=border, fill=99)
        check(random, "closing", source, heights=heights, border=border)
        check(random, "top_hat", source, (9, 4), border=border)


@pytest.mark.parametrize("interpolation", [*FILTERS, "area"])
@pytest.mark.parametrize("antialias", [True, False])
def test_resize(random, interpolation, antialias):
    for _ in range(ROUNDS):
        source = image_of(random, random.integers(1, 80, 2), random.choice(["u1", "i2", "f4"]))
        shape = np.maximum(source.shape * random.uniform(0.02, 2.5, 2), 1).astype(int)
        check(
            random, "resize", source, shape=shape, interpolation=interpolation, antialias=antialias
        )


@pytest.mark.parametrize("border", BORDERS)
def test_warps(random, border):
    horizon = [[-3, 0.1, 80], [0, 1, 0], [-0.02, 0.001, 1]]
    for _ in range(ROUNDS):
        source = image_of(random, (90, 150, 2), random.choice(["u1", "f4", "f8"]))
        options = {"border": border, "interpolation": random.choice(FILTERS), "fill": 3}
        matrix = np.eye(3) + random.normal(size=(3, 3)) * [[0.3, 0.3, 40]] * [[1], [1], [0.003]]
        origins = {"source_origin": (-7, 20), "destination_origin": (30, -11)}
        check(random, "warp_perspective", source, matrix, shape=(99, 160), **origins, **options)
        check(random, "warp_perspective", source, horizon, inverse=True, **options)
        check(random, "warp_affine", source, [[1, 0, 3e8], [0, 1, -170.5]], **options)
        check(random, "rotate", source, random.uniform(-180, 180), shape=(70, 71), **options)
        corners = [5, 4, 120, 9, 130, 80, 2, 70]
        check(random, "warp_corners", source, corners, inverse=bool(random.integers(2)), **options)
        y, x = np.indices((60, 70), np.float32) * 1.7 - 9
        x[:20, :30], y[3, 40] = np.nan, np.inf
        check(random, "remap", source, x + y / 3, y, source_origin=(2, 5), **options)


def test_only_the_needed_chunks_are_read(random):
    read = set()

    def make(block_id):
        read.add(block_id)
        return np.ones((100, 100), np.uint8)

    source = da.map_blocks(make, chunks=((100,) * 20,) * 2, meta=np.empty((0, 0), np.uint8))
    around = {(row, column) for row in (4, 5, 6) for column in (4, 5, 6)}
    for result, expected in [
        (pd.warp_affine(source, [[1, 0, -720], [0, 1, -310]], shape=50), {(3, 7)}),
        (pd.warp_affine(source, [[1, 0, 3000], [0, 1, 0]], shape=300), set()),
        (pd.warp_affine(source, [[1, 0, 80], [0, 1, -310]], shape=50, border="wrap"), {(3, 19)}),
        (pd.resize(source, scale=0.5).blocks[5, 5], around),
        (pd.gaussian_filter(source, 3).blocks[5, 5], around),
    ]:
        read.clear()
        result.compute()
        assert read == expected
    assert max(pd.warp_affine(source, [[0.2, 0, 0], [0, 0.2, 0]], shape=400).chunksize) == 50


def test_a_small_source_does_not_make_small_chunks():
    assert pd.resize(np.zeros((5, 5), np.uint8), shape=4096).numblocks == (4, 4)


def check_statistics(random, source, **options):
    other = image_of(random, source.shape, source.dtype)
    for name in ["sum", "mean", "mean_deviation", "min_max", "locate_min_max"]:
        check(random, name, source, **options)
    for name in ["dot", "psnr"]:
        check(random, name, source, other, **options)
    check(random, "norm_relative", source, other, random.choice(["l1", "l2", "inf"]), **options)


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "f2", "f4", "f8"])
def test_statistics(random, dtype):
    source = image_of(random, (130, 171, 3), dtype)
    check_statistics(random, source)
    check_statistics(random, source, mask=source[..., 0] > 20, per_channel=True)


def test_statistics_of_awkward_floats(random):
    source = random.normal(1e9, 1, (130, 171, 3))
    check_statistics(random, source, mask=source[..., 0] > 1e9)
    check_statistics(random, source[:9], mask=np.zeros((9, 171), bool))
    source[70, 3, 1] = source[9, 160, 1] = np.nan
    source[..., 2] = np.where(source[..., 2] > 1e9, 0.0, -0.0)
    check_statistics(random, source, per_channel=True)


def test_floats_in_chunks_smaller_than_a_block_of_the_sum(random):
    source = random.normal(size=(2100, 2003))
    assert_same(pd.mean_deviation(da.from_array(source, (8, 2003))), px.mean_deviation(source))


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("option", [{}, {"binary": True}, {"label_background": True}])
def test_labels(random, connectivity, option):
    for _ in range(ROUNDS):
        shape = random.integers(1, 60, 2)
        mask = random.random(shape) < random.choice([0.1, 0.41, 0.59, 0.9])
        stripes = (np.arange(shape[1]) // 9 - 2).astype(np.int16)
        for source in mask, mask * stripes, random.integers(0, 3, shape, np.uint64):
            check(random, "label", source, connectivity=connectivity, **option)


def test_a_serpentine_through_every_chunk_and_a_diagonal_through_their_corners(random):
    serpentine = np.zeros((33, 33), bool)
    serpentine[:, ::2] = serpentine[0, 1::4] = serpentine[-1, 3::4] = True
    for mask in serpentine, np.eye(32, dtype=bool), np.eye(32, dtype=bool)[::-1]:
        labels, count = dask.compute(*pd.label(da.from_array(mask, 8)))
        assert count == 1 and np.array_equal(labels, mask)
    assert_same(pd.label(da.zeros((9, 9), dtype=bool, chunks=4)), px.label(np.zeros((9, 9), bool)))


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i4", "f4", "f8"])
def test_regions(random, dtype):
    labels, count = px.label(random.random((50, 70)) < 0.4)
    labels[random.integers(50, size=9), random.integers(70, size=9)] = [-4, 2, 2, count + 5] + [
        1
    ] * 5
    intensity = image_of(random, (50, 70, 2), dtype)
    if intensity.dtype.kind == "f":
        intensity[..., 0] *= 2.0 ** random.integers(-110, 20, labels.shape)
        intensity[..., 1].flat[random.integers(labels.size, size=12)] = [
            np.nan,
            np.inf,
            -np.inf,
        ] * 4
    check(random, "region_stats", labels, intensity=intensity)
    check(random, "region_stats", labels, count - 3, intensity=intensity[..., 0], background=True)
    check(random, "region_stats", labels * 0, intensity=intensity)
    check(random, "remove_regions", labels, min_area=3, max_area=40)
    check(random, "remove_regions", labels, count, min_area=2, keep_labels=True)
    check(random, "remove_regions", labels, min_area=0)


def test_results_feed_other_calls_without_being_computed(random):
    def job(library, image):
        mask = library.binarize(image, library.mean(image))
        labels, count = library.label(mask)
        return library.region_stats(labels, count, intensity=image)

    image = image_of(random, (40, 50), "u1")
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("something was computed")):
        lazy = job(pd, chunked(image, random))
    assert_same(lazy, job(px, image))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_equalize_takes_the_tones_of_the_whole(random, dtype, channels):
    source = image_of(random, (41, 67, channels), dtype) // 3 + 9
    check(random, "equalize", source)
    check(random, "equalize", np.full_like(source, 7))


def test_empty_images(random):
    for name in ["equalize", "label", "mean", "transpose"]:
        check(random, name, np.zeros((0, 5), np.uint8))


def test_mistakes_are_refused_before_anything_is_computed():
    image = da.zeros((40, 50), dtype=np.uint8, chunks=16)
    for error, message, mistake in [
        (ValueError, "sigma is -1", lambda: pd.gaussian_filter(image, -1)),
        (TypeError, "convert source", lambda: pd.box_filter(image.astype(np.int64), 3)),
        (ValueError, "other has the size", lambda: pd.add(image, image[1:])),
        (ValueError, "singular", lambda: pd.warp_affine(image, np.zeros((2, 3)))),
        (ValueError, "reach outside", lambda: pd.crop(image, (45, 0), 9)),
        (ValueError, "layout=", lambda: pd.copy(da.stack([image] * 3))),
        (ValueError, "axes must be", lambda: pd.copy(image[0])),
        (ValueError, "unknown size", lambda: pd.copy(image[image[:, 0] > 0])),
        (TypeError, "no out", lambda: pd.copy(image, out=image)),
        (AttributeError, "only arrays in memory", lambda: pd.clahe),
    ]:
        with pytest.raises(error, match=message):
            mistake()


def test_pixact_alone_does_not_import_dask():
    assert run_python("-c", "import sys, pixact; print('dask' in sys.modules)").strip() == "False"


def test_the_guide_runs_and_names_every_function(tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs/dask.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", text, re.DOTALL)[0], {})
    assert [name for name in pd.__all__ if f"`{name}`" not in text] == []
