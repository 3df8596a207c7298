"""Convolution and correlation with a kernel that has rows and columns."""

from typing import Literal, SupportsFloat, TypeAlias, TypedDict, Unpack

from pixact import operations
from pixact._arguments import weights_of
from pixact._types import ArrayT, Integers, Layout, Matrix, Values

__all__ = ["convolve", "correlate"]

Border: TypeAlias = Literal["constant", "replicate", "reflect", "mirror", "wrap", "keep"]


class Options(TypedDict, total=False):
    divisor: SupportsFloat
    offset: SupportsFloat
    result: Literal["same", "wide", "real"]
    border: Border
    fill: Values
    keep_channels: Integers
    layout: Layout | None


def convolve(
    source: ArrayT,
    kernel: Matrix,
    *,
    out: ArrayT | None = None,
    **options: Unpack[Options],
) -> ArrayT:
    """Convolves each channel with a kernel, as `scipy.ndimage.convolve` does.

    Args:
        source: The image to filter.
        kernel: Up to 65536 weights, in rows and columns.
        out: An array to write the result into. It may have another dtype than the source.
        options: `divisor`, `offset`, `result`, `border`, `fill`, `keep_channels` and `layout`,
            which `pixact.operations.convolve` describes.
    """
    weights = weights_of(kernel)
    return operations.convolve(source, weights, window=weights.shape, out=out, **options)


def correlate(
    source: ArrayT,
    kernel: Matrix,
    *,
    out: ArrayT | None = None,
    **options: Unpack[Options],
) -> ArrayT:
    """Like `convolve`, but lays the kernel on the image as it is written, like `cv2.filter2D`."""
    weights = weights_of(kernel)
    return operations.convolve(
        source, weights, window=weights.shape, correlate=True, out=out, **options
    )
