"""Watersheds of NumPy's and SciPy's default floats too."""

from typing import SupportsIndex

from pixact import operations
from pixact._types import Array, ArrayT, Layout

__all__ = ["watershed"]


def watershed(
    source: ArrayT,
    markers: Array,
    *,
    connectivity: SupportsIndex = 8,
    mask: Array | None = None,
    layout: Layout | None = None,
    out: ArrayT | None = None,
) -> ArrayT:
    """Gives each pixel the label of the marker whose water reaches it first.

    `pixact.operations.watershed` has the full definition.

    Args:
        source: The heights. Those of float64 count as equal if they round to one float32.
        markers: Integers: a label on the pixels that start a region, and else 0.
        connectivity: 4 joins pixels that share an edge, and 8 also those that share a corner.
        mask: Pixels where it is 0 are never flooded, and get the label 0.
        layout: The axes of the arrays, such as "NHW"; by default HW or HWC.
        out: An array to write the result into.
    """
    if str(getattr(source, "dtype", "")).endswith("float64"):
        source = operations.cast(source, "float32", layout=layout)
    return operations.watershed(
        source, markers, connectivity=connectivity, mask=mask, layout=layout, out=out
    )
