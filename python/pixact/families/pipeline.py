"""Chains of operations that run as one, on an image or on a batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias

from pixact import _native
from pixact._shorthand import Shorthand
from pixact._types import Array, Integers, Matrix, Size, Values

__all__ = ["Pipeline", "letterbox_place"]

Source: TypeAlias = Array | tuple[Array, ...]
"""An image, or the planes of a video frame."""
Axes: TypeAlias = Literal["HWC", "CHW"]
BatchAxes: TypeAlias = Literal["NHWC", "NCHW"]


def _listed(item: Any) -> list[Any] | None:
    return None if item is None else [item]


def _rows(items: Any) -> Any:
    """A tensor's rows are read at once, since each read of a GPU's memory waits for it."""
    return items.tolist() if hasattr(items, "tolist") else items


class Pipeline(Shorthand):
    """Stages that each take the result of the one before.

    It has a method for each operation whose one result is an image, with the arguments of its
    function, less the input. A pipeline never changes: each method returns a
    longer one. The result has exactly the bits of the separate calls, but stages share a pass over
    the pixels where they can.

        prepare = px.Pipeline().crop_to_box().resize(shape=224).normalize(mean, deviation)
        tensor = prepare.batch(photo, boxes=boxes)
    """

    def __init__(self) -> None:
        self._stages: tuple[tuple[str, tuple[Any, ...]], ...] = ()
        self._chain = _native.Chain()

    def _then(self, name: str, arguments: tuple[Any, ...]) -> Self:
        longer = type(self).__new__(type(self))
        longer.__dict__.update(self.__dict__)
        longer._stages = (*self._stages, (name, arguments))
        longer._chain = self._chain.then(name, arguments)
        return longer

    def crop_to_box(self) -> Self:
        """Crops each image to its own box, which is given when the pipeline runs."""
        return self._then("crop_to_box", ())

    def warp_by_matrix(
        self,
        *,
        shape: Size | None = None,
        interpolation: Literal["nearest", "linear", "cubic", "lanczos"] = "linear",
        border: Literal["constant", "replicate", "reflect", "mirror", "wrap", "keep"] = "constant",
        fill: Values = 0,
        inverse: bool = False,
    ) -> Self:
        """`pixact.warp_perspective`, by each image's own 2x3 or 3x3 matrix."""
        return self._then("warp_by_matrix", (shape, interpolation, border, fill, inverse))

    def __call__(
        self,
        source: Source,
        *,
        box: Integers | None = None,
        matrix: Matrix | None = None,
        layout: Axes | None = None,
        source_layout: Axes | None = None,
        out: Array | None = None,
    ) -> Any:
        """Runs on one image, and returns an array of its library, on its device.

        Args:
            source: An image, or a tuple of planes if the first stage reads a video frame.
            box: (x, y, width, height), for `crop_to_box`.
            matrix: For `warp_by_matrix`.
            layout: The result's axes; by default HW or HWC.
            source_layout: The source's axes; by default HW or HWC.
            out: An array to write the result into.
        """
        return self._chain.run(
            (source, _listed(box), _listed(matrix), source_layout, layout, out, False)
        )

    def batch(
        self,
        sources: Sequence[Source] | Source,
        *,
        boxes: Sequence[Integers] | Array | None = None,
        matrices: Sequence[Matrix] | Array | None = None,
        layout: BatchAxes = "NCHW",
        source_layout: Axes | BatchAxes | Literal["NHW"] | None = None,
        out: Array | None = None,
    ) -> Any:
        """Runs on many images, and returns one array of four dimensions.

        Args:
            sources: A list of images or frames of any sizes, an array of four dimensions, or a
                single image or frame that serves every box or matrix.
            boxes: (x, y, width, height) for each result, for `crop_to_box`.
            matrices: One for each result, for `warp_by_matrix`.
            layout: The result's axes.
            source_layout: The sources' axes. By default up to four channels come last.
            out: An array to write the result into.
        """
        return self._chain.run(
            (sources, _rows(boxes), _rows(matrices), source_layout, layout, out, True)
        )

    def passes(
        self,
        source: Source,
        *,
        box: Integers | None = None,
        matrix: Matrix | None = None,
        source_layout: Axes | None = None,
    ) -> str:
        """How the stages would run on an image: " + " joins those that share a pass."""
        given = (source, _listed(box), _listed(matrix), source_layout, None, None, False)
        return str(self._chain.passes(given))

    def __repr__(self) -> str:
        return f"<Pipeline: {', '.join(name for name, _ in self._stages) or 'no stages'}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_chain": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _chain=_native.Chain())
        for name, arguments in self._stages:
            self._chain = self._chain.then(name, arguments)


def letterbox_place(source_shape: Size, shape: Size) -> tuple[int, int, int, int]:
    """The (x, y, width, height) at which `letterbox` puts an image. Shapes are (rows, columns)."""
    place: tuple[int, int, int, int] = _native.letterbox_place((source_shape, shape))
    return place
