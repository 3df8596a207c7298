"""The colour functions whose recordings hold a bug of NPP's, and regions of odd size."""

import numpy as np
import pytest
from npp_binding import FUNCTIONS, HostMemory, our_npp
from npp_samples import HEIGHT, UNTOUCHED, WIDTH, make_sample

DOUBLE_SIZE_WARNING = 35


def call(name, sources=None, size=(40, 34), status=0, **changes):
    """Returns the source's planes, the destination's, and the other arguments."""
    memory = HostMemory()
    function = FUNCTIONS[f"nppi{name}_Ctx"]
    sample = make_sample(function, memory)
    layout = function.form.source.layout
    dtype = sample.outputs[0][1].dtype
    if sources is None:
        shape = (layout.planes, HEIGHT, WIDTH, layout.channels)
        sources = np.random.default_rng(3).integers(0, 256, shape).astype(dtype)
    addresses = [memory.put(np.ascontiguousarray(plane)) for plane in sources]
    changes["pSrc"] = addresses if layout.planes > 1 else addresses[0]
    if "oSizeROI" in sample.arguments:
        changes["oSizeROI"] = size
    assert sample.run(our_npp(), **changes) == status
    return sources, sample.destination(), sample.arguments


def pixels(planes):
    return np.concatenate(planes, axis=-1)[:34, :40].astype("f8")


@pytest.mark.parametrize("order", ["RGB", "BGR"])
def test_four_channels_from_yuv420_are_the_three_and_an_opaque_alpha(order):
    source, three, _ = call(f"YUV420To{order}_8u_P3C3R")
    _, four, _ = call(f"YUV420To{order}_8u_P3C4R", source)
    np.testing.assert_array_equal(pixels(four)[..., :3], pixels(three))
    assert (pixels(four)[..., 3] == 255).all()


@pytest.mark.parametrize("order", ["RGB", "BGR"])
def test_nv21_is_jpegs_ycbcr_with_cr_first(order):
    source, four, _ = call(f"NV21To{order}_8u_P2C4R")
    cr, cb = (np.tile(source[1, :, first::2], (1, 2, 1)) for first in (0, 1))
    _, three, _ = call(f"YCbCr420To{order}_JPEG_8u_P3C3R", np.stack([source[0], cb, cr]))
    np.testing.assert_array_equal(pixels(four)[..., :3], pixels(three))


@pytest.mark.parametrize(
    "name", ["32f_8s_AC4R", "32f_8s_C4R", "32f_8s_P3R", "32f_16s_P3R", "32f_16f_C3R", "_32f_P3R"]
)
def test_a_twist_follows_its_formula(name):
    source, result, arguments = call(f"ColorTwist{name}")
    twist = arguments["aTwist"][:12].reshape(3, 4)
    exact = pixels(source)[..., :3] @ twist[:, :3].T + twist[:, 3]
    if result.dtype == "i1":
        exact = exact.clip(-128, 127)
    room = {"i": 0.5001, "f": 0.126 if "16f" in name else 1e-4}[result.dtype.kind]
    np.testing.assert_allclose(pixels(result)[..., :3], exact, rtol=0, atol=room)


@pytest.mark.parametrize("form", ["C3P3R", "P3R", "C3C2R"])
@pytest.mark.parametrize("depth", ["8u", "16u"])
def test_a_twist_to_422_gives_each_pixel_its_own_luma(depth, form):
    source, result, arguments = call(f"RGBToYUV422_{depth}_ColorTwist32f_{form}")
    twist = arguments["aTwist"][:12].reshape(3, 4)
    exact = (pixels(source) @ twist[:, :3].T + twist[:, 3]).clip(None, np.iinfo(result.dtype).max)
    luma = pixels(result)[..., 1 if form == "C3C2R" else 0]
    np.testing.assert_allclose(luma, exact[..., 0], rtol=0, atol=0.5001)


def test_an_odd_width_alone_converts_whole_planes_without_a_warning():
    _, result, _ = call("YUV420ToRGB_8u_P3C3R", size=(29, 6))
    np.testing.assert_array_equal(np.argwhere((result[0] != UNTOUCHED).any(-1)).max(0), (5, 28))


@pytest.mark.parametrize(
    ("name", "status", "written"),
    [
        ("RGBToYUV420_8u_C3P3R", DOUBLE_SIZE_WARNING, [(6, 28), (3, 14), (3, 14)]),
        ("RGBToYUV422_8u_C3P3R", DOUBLE_SIZE_WARNING, [(7, 28), (7, 14), (7, 14)]),
        ("YUV420ToRGB_8u_P3C3R", DOUBLE_SIZE_WARNING, [(6, 29)]),
        ("YCbCr420ToBGR_8u_P3C4R", 0, [(7, 29)]),
        ("YCbCr420ToYCbCr422_8u_P3R", 0, [(6, 28), (6, 14), (6, 14)]),
        ("NV12ToYUV420_8u_P2P3R", 0, [(7, 29), (3, 14), (3, 14)]),
        ("NV12ToRGB_8u_P2C3R", 0, [(7, 29)]),
        ("RGBToYCbCr422_8u_C3C2R", 0, [(7, 29)]),
        ("YCbCr422ToRGB_8u_C2C3R", 0, [(7, 29)]),
    ],
)
def test_an_odd_region_is_converted_as_far_as_documented(name, status, written):
    _, result, _ = call(name, size=(29, 7), status=status)
    changed = [np.argwhere((plane != UNTOUCHED).any(-1)).max(0) + 1 for plane in result]
    np.testing.assert_array_equal(changed, written)


def test_the_last_pixel_of_an_odd_packed_row_borrows_the_cr_before_it():
    source, odd, _ = call("YCbCr422ToRGB_8u_C2C3R", size=(29, 7))
    source[0, :, 29, 1] = source[0, :, 27, 1]
    _, even, _ = call("YCbCr422ToRGB_8u_C2C3R", source, size=(30, 7))
    np.testing.assert_array_equal(odd[0, :, :29], even[0, :, :29])


def test_a_region_of_a_mosaic_equals_that_part_of_the_whole():
    source, whole, _ = call("CFAToRGB_8u_C1C3R", oSrcROI=(0, 0, 20, 14))
    _, part, _ = call("CFAToRGB_8u_C1C3R", source, oSrcROI=(4, 2, 11, 9))
    np.testing.assert_array_equal(part[0, :9, :11], whole[0, 2:11, 4:15])
