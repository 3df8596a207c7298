"""Histograms that do not pass over float samples unasked."""

import math
from typing import Any, SupportsIndex

from pixact import operations
from pixact._types import Array, ArrayT, Layout, Values

__all__ = ["histogram"]


def histogram(
    source: ArrayT,
    *,
    bins: SupportsIndex = 0,
    range: Values | None = None,
    edges: Values | None = None,
    exclude_high: bool = False,
    mask: Array | None = None,
    layout: Layout | None = None,
    out: ArrayT | None = None,
) -> ArrayT:
    """Counts the samples of each channel that fall in each bin.

    `pixact.operations.histogram` has the full definition.

    Args:
        source: The image to read. Floats outside 0 to 1 need `range` or `edges`.
        bins: The number of even bins; by default 65536 for a whole 16-bit range, and otherwise 256.
        range: The ends of the even bins; by default an integer type's whole range, or 0 to 1.
        edges: Two or more edges in rising order, in place of even bins.
        exclude_high: Whether a sample on the last edge is left out, as in OpenCV and NPP.
        mask: Pixels where it is 0 are not counted.
        layout: The axes of the arrays, such as "CHW" or "NHWC"; by default HW or HWC.
        out: An array to write the result into.
    """
    shared: dict[str, Any] = {"mask": mask, "layout": layout}
    is_float = str(getattr(source, "dtype", "")).endswith(("float32", "float64"))
    if is_float and range is None and edges is None:
        inside = operations.count_in_range(source, 0, 1, **shared)
        if inside != operations.count_in_range(source, -math.inf, math.inf, **shared):
            raise ValueError("source has samples outside 0 to 1, the default bins; give a range")
    return operations.histogram(
        source, bins=bins, range=range, edges=edges, exclude_high=exclude_high, out=out, **shared
    )
