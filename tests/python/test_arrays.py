"""Arrays as people have them: each gives the right result, or says what to change."""

import gc
import sys
import weakref

import numpy as np
import pytest
from array_libraries import Foreign, noise
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

import pixact as px

SHIFT = [[1, 0, 2], [0, 1, 1]]
DTYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def shifted(image, fill=0):
    result = np.full(image.shape, fill, image.dtype)
    result[1:, 2:] = image[:-1, :-2]
    return result


@st.composite
def views(draw, shape, dtype):
    """A parent array, and a view of it with any order, steps and directions of the axes."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -2])) for _ in shape]
    margins = [draw(st.integers(0, 2)) for _ in shape]
    lengths = [
        side * abs(step) + margin for side, step, margin in zip(shape, steps, margins, strict=True)
    ]
    parent = noise([lengths[axis] for axis in order], dtype, draw(st.integers(0, 9)))
    view = parent.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    return parent, view[tuple(slice(side) for side in shape)]


@given(st.data(), st.sampled_from(["HW", "HWC", "CHW", "NHW", "NHWC", "NCHW"]))
def test_any_strides_in_and_out(data, layout):
    shape = [data.draw(st.integers(1, 6)) for _ in layout]
    dtype = data.draw(st.sampled_from(DTYPES))
    _, source = data.draw(views(shape, dtype))
    parent, out = data.draw(views(shape, dtype))
    axes = layout.index("H"), layout.index("W")
    expected = np.moveaxis(shifted(np.moveaxis(source, axes, (0, 1))), (0, 1), axes)
    options = {"interpolation": "nearest", "layout": layout}
    assert_array_equal(px.warp_affine(source, SHIFT, **options), expected, strict=True)

    out[...] = expected
    whole = parent.copy()
    out[...] = 7
    assert px.warp_affine(source, SHIFT, out=out, **options) is out
    assert_array_equal(parent, whole)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype_comes_back(library, dtype):
    image = noise((5, 7, 3), dtype)
    library.assert_equal(px.copy(library.put(image)), image)


@pytest.mark.parametrize("fill", [9, (1, 2, 3)])
def test_channels_first(library, fill):
    image = noise((20, 30, 3))
    planes = library.put(image.transpose(2, 0, 1))
    result = px.warp_affine(planes, SHIFT, fill=fill, layout="CHW")
    library.assert_equal(result, shifted(image, fill).transpose(2, 0, 1))


def test_slices_of_each_library(library):
    if library.name == "foreign":
        pytest.skip("it cannot be sliced")
    image = noise((20, 30, 3), np.float32)
    array = library.put(image)
    indices = [np.s_[3:15, 4:20], np.s_[::2, ::3], np.s_[..., 1], np.s_[..., :2]]
    if not library.name.startswith("torch"):
        indices += [np.s_[::-1], np.s_[:, ::-1], np.s_[..., ::-1]]
    for index in indices:
        library.assert_equal(px.warp_affine(array[index], SHIFT), shifted(image[index]))
        if library.mutable:
            parent, expected = library.put(np.ones_like(image)), np.ones_like(image)
            px.warp_affine(array[index], SHIFT, out=parent[index])
            expected[index] = shifted(image[index])
            library.assert_equal(parent, expected)


def test_a_foreign_array_with_awkward_strides():
    image, out = noise((9, 8)), np.zeros((8, 9), np.uint8, order="F")
    px.warp_affine(Foreign(image.T), SHIFT, out=Foreign(out))
    assert_array_equal(out, shifted(image.T))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float64])
def test_masks_of_any_dtype(library, dtype):
    image = noise((6, 9, 3))
    chosen = noise((6, 9), seed=2) > 128
    mask = (chosen * (256 if np.dtype(dtype).itemsize == 8 else 1)).astype(dtype)
    result = px.copy(library.put(image), mask=library.put(mask))
    library.assert_equal(result, image * chosen[..., None])


def test_a_batch_takes_one_mask_or_one_for_each():
    images, masks = noise((3, 4, 5, 2)), noise((3, 4, 5), seed=2) > 128
    assert_array_equal(px.copy(images, mask=masks, layout="NHWC"), images * masks[..., None])
    assert_array_equal(px.copy(images, mask=masks[0], layout="NHWC"), images * masks[0, ..., None])
    with pytest.raises(ValueError, match="mask is a batch of 2, but source is a batch of 3"):
        px.copy(images, mask=masks[:2], layout="NHWC")


def test_bool_counts_as_uint8(library):
    mask = noise((6, 9)) > 128
    library.assert_equal(px.warp_affine(library.put(mask), SHIFT), shifted(mask).astype(np.uint8))


@pytest.mark.parametrize("shape", [(0, 0), (0, 5), (5, 0, 3)])
def test_empty_images(library, shape):
    image = np.zeros(shape, np.uint8)
    library.assert_equal(px.rotate(library.put(image), 10), image)


def test_an_empty_batch():
    assert px.rotate(np.zeros((0, 4, 5)), 10, shape=(2, 3), layout="NHW").shape == (0, 2, 3)


def test_read_only_broadcast_misaligned_and_mapped_inputs(tmp_path):
    image = noise((6, 9), np.uint16)
    np.save(tmp_path / "image.npy", image)
    for source in [
        np.frombuffer(b"x" + image.tobytes(), np.uint16, offset=1).reshape(6, 9),
        np.broadcast_to(image[0], (6, 9)),
        np.load(tmp_path / "image.npy", mmap_mode="r"),
        np.rec.fromarrays([image.astype(np.uint8), image]).f1,
    ]:
        assert_array_equal(px.warp_affine(source, SHIFT), shifted(source), strict=True)


def test_untouched_pixels_of_a_new_result_are_the_fill_value(library):
    image = noise((6, 9, 3))
    source = library.put(image)
    library.assert_equal(px.warp_affine(source, SHIFT, border="keep", fill=5), shifted(image, 5))
    library.assert_equal(px.copy(source, keep_channels=[1]), image * np.uint8([1, 0, 1]))


def test_untouched_pixels_of_an_awkward_out_stay():
    image, out = noise((6, 9)), np.full((6, 9), 4, np.uint8, order="F")
    assert_array_equal(px.warp_affine(image, SHIFT, border="keep", out=out), shifted(image, 4))


@pytest.mark.parametrize("layout", ["CHW", "NHW"])
@pytest.mark.parametrize("order", [np.s_[:], np.s_[::-1]])
def test_out_may_overlap_the_source(layout, order):
    planes = noise((3, 6, 9))
    expected = np.stack([shifted(plane) for plane in planes])
    px.warp_affine(planes, SHIFT, layout=layout, out=planes[order])
    assert_array_equal(planes[order], expected)


def test_fill_changes_its_argument():
    image = np.zeros((4, 5, 3), np.uint8)
    px.fill(image[1:3, ::2], (1, 2, 3))
    assert image.sum(axis=(0, 1)).tolist() == [6, 12, 18]


def test_no_reference_is_kept_after_success_or_failure():
    image, out = noise((6, 9)), np.zeros((6, 9), np.uint8, order="F")
    wrapped = Foreign(image)
    before = sys.getrefcount(image), sys.getrefcount(out)
    for source in (image, wrapped):
        px.rotate(source, 10, out=out)
        with pytest.raises(ValueError):
            px.rotate(source, float("nan"), out=out)
    del source
    gc.collect()
    assert (sys.getrefcount(image), sys.getrefcount(out)) == before
    result = weakref.ref(px.rotate(image, 10))
    assert result() is None


def test_pillows_bools_count_as_ones():
    mask = np.array(Image.new("1", (9, 5), 1))
    mask[:, :4] = True
    assert set(mask.view(np.uint8).flat) == {1, 255}
    assert px.label(mask)[1] == 1
    assert px.sum(mask) == 45


def test_an_out_that_dlpack_would_copy_is_refused():
    class Copying:
        def __dlpack__(self, *, copy=None, **options):
            if copy is False:
                raise BufferError("it needs a copy")
            return np.ones((3, 3), np.uint8).__dlpack__(**options)

        def __dlpack_device__(self):
            return 1, 0

    assert px.min_max(Copying()) == (1, 1)
    with pytest.raises(TypeError, match="out cannot be used: it needs a copy"):
        px.copy(np.zeros((3, 3), np.uint8), out=Copying())
