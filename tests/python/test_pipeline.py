"""Pipelines against the separate calls that they stand for."""

import gc
import json
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from array_libraries import noise
from test_every_operation import other_image, sample

import pixact as px
from pixact import operations

BUILD = Path(os.environ.get("PIXACT_BUILD", "build"))
EXAMPLES = json.loads((BUILD / "python/examples.json").read_text("utf-8"))
GUIDE = Path(__file__).parents[2] / "docs/pipelines.md"
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BOXES = [(3, 5, 40, 30), (0, 0, 90, 60), (89, 59, 1, 1)]
CROPS = px.Pipeline().crop_to_box().resize(shape=(12, 20)).normalize(MEAN, DEVIATION)


def crop_by_calls(image, box):
    x, y, width, height = box
    small = px.resize(image[y : y + height, x : x + width], shape=(12, 20))
    return px.normalize(small, MEAN, DEVIATION)


def equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("name", [name for name in EXAMPLES if hasattr(px.Pipeline, name)])
def test_each_stage_equals_its_function(name):
    source = sample(name)
    given = EXAMPLES[name]["arguments"]
    kinds = {key: value["image"] for key, value in given.items() if isinstance(value, dict)}
    arguments = given | {key: other_image(kind, source) for key, kind in kinds.items()}
    expected = getattr(operations, name)(source, **arguments)
    chroma = [arguments.pop(key) for key, kind in kinds.items() if kind.startswith("half")]
    pipeline = getattr(px.Pipeline(), name)(**arguments).mirror("left_right").mirror("left_right")
    result = pipeline((source, *chroma) if chroma else source)
    equal(result.reshape(expected.shape), expected)


def test_crops_of_a_frame(library):
    luma, chroma = noise((60, 90), np.uint8), noise((30, 45, 2), np.uint8)
    rgb = px.nv12_to_rgb(luma, chroma, "bt709", "limited")
    expected = np.stack([crop_by_calls(rgb, box) for box in BOXES])
    decode = px.Pipeline().nv12_to_rgb("bt709", "limited")
    pipeline = decode.crop_to_box().resize(shape=(12, 20)).normalize(MEAN, DEVIATION)
    frame = library.put(luma), library.put(chroma)
    library.assert_equal(pipeline.batch(frame, boxes=BOXES), expected.transpose(0, 3, 1, 2))
    library.assert_equal(pipeline.batch(frame, boxes=np.array(BOXES), layout="NHWC"), expected)
    library.assert_equal(pipeline(frame, box=BOXES[0]), expected[0])
    library.assert_equal(decode(frame), rgb)  # Adding stages left it as it was.


def test_images_of_any_size_and_layout(library):
    images = [noise((rows, columns, 3), np.uint8) for rows, columns in [(9, 40), (50, 21)]]
    expected = np.stack([px.letterbox(image, shape=24, fill=114) for image in images])
    pipeline = px.Pipeline().letterbox(shape=24, fill=114)
    library.assert_equal(pipeline.batch(list(map(library.put, images)), layout="NHWC"), expected)
    planes = [library.put(image.transpose(2, 0, 1).copy()) for image in images]
    library.assert_equal(pipeline.batch(planes, source_layout="CHW", layout="NHWC"), expected)
    assert px.letterbox_place((9, 40), 24) == (0, 9, 24, 5)


def test_each_image_of_an_array_has_its_matrix():
    images = noise((3, 30, 40, 1), np.float32)
    matrices = np.stack([px.rotation(degrees) for degrees in (0, 10, -25)])
    expected = [px.warp_affine(*pair, fill=2) for pair in zip(images, matrices, strict=True)]
    pipeline = px.Pipeline().warp_by_matrix(fill=2)
    equal(pipeline.batch(images, matrices=matrices, layout="NHWC"), np.stack(expected))
    equal(pipeline(images[1, ..., 0], matrix=matrices[1]), expected[1][..., 0])


def test_out_may_be_a_slice_or_have_its_channels_last_in_memory():
    image = noise((60, 90, 3), np.uint8)
    expected = CROPS.batch(image, boxes=BOXES)
    larger = np.zeros((4, 3, 14, 25), np.float32)
    for out in larger[1:, :, 1:13, :20], np.zeros((3, 12, 20, 3), "f4").transpose(0, 3, 1, 2):
        assert CROPS.batch(image, boxes=BOXES, out=out) is out
        equal(out, expected)
    assert np.count_nonzero(larger) == np.count_nonzero(expected)


def test_no_boxes_give_no_images():
    assert CROPS.batch(noise((60, 90, 3), np.uint8), boxes=[]).shape == (0, 3, 12, 20)


def test_it_keeps_its_tables_and_can_be_pickled():
    pipeline = px.Pipeline().lut(np.arange(256, dtype=np.uint8)[::-1]).cast(np.int16, offset=1)
    gc.collect()
    image = noise((5, 7), np.uint8)
    for each in pipeline, pickle.loads(pickle.dumps(pipeline)):
        equal(each(image), 256 - image.astype(np.int16))
    assert pipeline.equalize().__repr__() == "<Pipeline: lut, cast, equalize>"
    assert pipeline.passes(image) == "lut + cast"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: CROPS(a), ValueError, "give box if"),
        (lambda a: px.Pipeline()(a, box=BOXES[0]), ValueError, "give box if"),
        (lambda a: CROPS(a, box=(0.5, 0, 4, 4)), ValueError, "four whole numbers"),
        (lambda a: CROPS.batch([a, a], boxes=BOXES), ValueError, "2 image.*3 item"),
        (lambda a: CROPS.batch(a[:50], boxes=BOXES), ValueError, "input 1: stage 0 .*region"),
        (lambda a: px.Pipeline().batch([a, a[1:]]), ValueError, "input 1: the pipeline makes"),
        (lambda a: px.Pipeline().batch([]), ValueError, "no images"),
        (lambda a: px.Pipeline()(a.transpose(2, 0, 1)), ValueError, "source_layout"),
        (lambda a: px.Pipeline()(a, out=a[0]), ValueError, "must have the axes HWC"),
        (lambda a: px.Pipeline().resize(interpolation="best"), ValueError, "interpolation must"),
        (lambda a: px.Pipeline().nv12_to_rgb("bt709", "full")(a), TypeError, "tuple of 2 planes"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call(noise((60, 90, 3), np.uint8))


@pytest.mark.skipif(not GUIDE.exists(), reason="the docs are not here")
def test_the_guide_runs():
    names = {"luma": noise((1080, 1920), np.uint8), "chroma": noise((540, 960, 2), np.uint8)}
    names["photos"] = [noise((300, 400, 3), np.uint8), noise((500, 200, 3), np.uint8)]
    exec("".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)), names)
    assert names["crops"].shape == (2, 3, 224, 224)
    assert names["frames"].shape == (2, 3, 640, 640)


@pytest.mark.parametrize(("shape", "axes"), [((2, 3, 9, 9), "NCHW"), ((5, 9, 9), "NHW")])
def test_a_batch_whose_axes_are_unclear_needs_them_named(shape, axes):
    images = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    shrink = px.Pipeline().resize(shape=4)
    with pytest.raises(ValueError, match="say what its axes are"):
        shrink.batch(images)
    wanted = px.resize(images, shape=4, layout=axes).reshape(len(images), -1, 4, 4)
    np.testing.assert_array_equal(shrink.batch(images, source_layout=axes), wanted, strict=True)


def test_a_result_of_one_channel_has_the_functions_axes():
    image = np.zeros((5, 6, 3), np.uint8)
    assert px.Pipeline().to_grey()(image).shape == px.to_grey(image).shape == (5, 6)


SHORTHAND_IMAGE = np.random.default_rng(5).integers(1, 256, (20, 30, 3), np.uint8)
ARITHMETIC = ["abs_difference", "add", "divide", "maximum", "minimum", "multiply", "subtract"]
MORPHOLOGY = [
    "black_hat",
    "closing",
    "dilate",
    "erode",
    "morphological_gradient",
    "opening",
    "top_hat",
]


@pytest.mark.parametrize(
    ("names", "arguments"),
    [
        (ARITHMETIC, [3, (1, 2, 3), SHORTHAND_IMAGE[::-1]]),
        (["convolve", "correlate"], [[[0.1, 0.2, 0.5], [0, 0.1, 0]]]),
        (MORPHOLOGY, [5, (3, 7), [[0, 1, 1], [1, 0, 0], [0, 0, 1]], np.eye(3)]),
    ],
)
def test_stages_take_the_functions_shorthand(names, arguments):
    for name in names:
        for argument in arguments:
            pipeline = pickle.loads(pickle.dumps(getattr(px.Pipeline(), name)(argument)))
            equal(pipeline(SHORTHAND_IMAGE), getattr(px, name)(SHORTHAND_IMAGE, argument))
