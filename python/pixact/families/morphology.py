"""Morphology with a size or any array as the element; it and rank filters on bool images."""

from collections.abc import Callable
from typing import Any

from pixact import operations
from pixact._arguments import has_dtype, morphology_options
from pixact._libraries import LIBRARIES
from pixact._types import Array, ArrayT, Size

__all__ = [
    "black_hat",
    "closing",
    "dilate",
    "erode",
    "maximum_filter",
    "median_filter",
    "minimum_filter",
    "morphological_gradient",
    "opening",
    "top_hat",
]


def _apply(
    operation: Callable[..., Any], source: ArrayT, footprint: Any, options: dict[str, Any]
) -> ArrayT:
    return _keeping_bool(operation, source, **morphology_options(footprint, options))


def _keeping_bool(operation: Callable[..., Any], source: ArrayT, **options: Any) -> ArrayT:
    result: ArrayT = operation(source, **options)
    if has_dtype(source, "bool") and options.get("out") is None:
        library = LIBRARIES[type(result)]
        result = library.adopt(library.nonzero(result), False)
    return result


def median_filter(source: ArrayT, window: Size, **options: Any) -> ArrayT:
    """Replaces each sample with the median of a window around it.

    Args:
        source: The image. A bool image gives a bool result.
        window: The window's (rows, columns), or one number for both.
        options: The keywords of `pixact.operations.median_filter`, such as `border` and `out`.
    """
    return _keeping_bool(operations.median_filter, source, window=window, **options)


def minimum_filter(source: ArrayT, window: Size, **options: Any) -> ArrayT:
    """Replaces each sample with the lowest in a window around it.

    Args:
        source: The image. A bool image gives a bool result.
        window: The window's (rows, columns), or one number for both.
        options: The keywords of `pixact.operations.minimum_filter`, such as `border` and `out`.
    """
    return _keeping_bool(operations.minimum_filter, source, window=window, **options)


def maximum_filter(source: ArrayT, window: Size, **options: Any) -> ArrayT:
    """Replaces each sample with the highest in a window around it.

    Args:
        source: The image. A bool image gives a bool result.
        window: The window's (rows, columns), or one number for both.
        options: The keywords of `pixact.operations.maximum_filter`, such as `border` and `out`.
    """
    return _keeping_bool(operations.maximum_filter, source, window=window, **options)


def erode(source: ArrayT, footprint: Size | Array | None = None, **options: Any) -> ArrayT:
    """Shrinks bright shapes: each pixel becomes the lowest under the structuring element.

    Args:
        source: The image. A bool image gives a bool result.
        footprint: The element: an array in which non-zero counts, or the (rows, columns) of a
            window, or one number for both. By default 3x3. A NumPy array suits any device.
        options: The keywords of `pixact.operations.erode`, such as `element="ellipse"` for a disc
            in the window, `heights`, `border`, `fill`, `layout` and `out`.
    """
    return _apply(operations.erode, source, footprint, options)


def dilate(source: ArrayT, footprint: Size | Array | None = None, **options: Any) -> ArrayT:
    """Grows bright shapes by the structuring element. The arguments are those of `erode`."""
    return _apply(operations.dilate, source, footprint, options)


def opening(source: ArrayT, footprint: Size | Array | None = None, **options: Any) -> ArrayT:
    """Removes small bright details: erodes, then dilates. It takes the arguments of `erode`."""
    return _apply(operations.opening, source, footprint, options)


def closing(source: ArrayT, footprint: Size | Array | None = None, **options: Any) -> ArrayT:
    """Fills small dark gaps: dilates, then erodes. It takes the arguments of `erode`."""
    return _apply(operations.closing, source, footprint, options)


def morphological_gradient(
    source: ArrayT, footprint: Size | Array | None = None, **options: Any
) -> ArrayT:
    """Outlines shapes: the dilation less the erosion. It takes the arguments of `erode`."""
    return _apply(operations.morphological_gradient, source, footprint, options)


def top_hat(source: ArrayT, footprint: Size | Array | None = None, **options: Any) -> ArrayT:
    """Small bright details: the source less its opening. It takes the arguments of `erode`."""
    return _apply(operations.top_hat, source, footprint, options)


def black_hat(source: ArrayT, footprint: Size | Array | None = None, **options: Any) -> ArrayT:
    """Small dark details: the closing less the source. It takes the arguments of `erode`."""
    return _apply(operations.black_hat, source, footprint, options)
