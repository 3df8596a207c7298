"""Turns the shorthand that functions and pipelines take into their operations' arguments."""

from typing import Any

import numpy as np

from pixact._libraries import LIBRARIES


def is_image(operand: Any) -> bool:
    """As opposed to a number, or a number for each channel."""
    return getattr(operand, "ndim", 0) >= 2


def weights_of(kernel: Any) -> np.ndarray[Any, Any]:
    if hasattr(kernel, "tolist") and not isinstance(kernel, np.ndarray):
        kernel = kernel.tolist()  # It may be on a GPU.
    weights = np.ascontiguousarray(kernel, np.float64)
    if weights.ndim != 2:
        raise ValueError(
            f"kernel has the shape {weights.shape}; it must have rows and columns, such as "
            "[[1, 2, 1]] for one row"
        )
    return weights


def has_dtype(array: Any, *names: str) -> bool:
    return str(getattr(array, "dtype", "")).removeprefix("torch.") in names


def _element_options(footprint: Any) -> dict[str, Any]:
    if footprint is None:
        return {}
    if isinstance(footprint, list | tuple) and np.ndim(footprint) > 1:
        footprint = np.array(footprint)
    rank = getattr(footprint, "ndim", 0)
    if rank == 0:
        if 0 in np.ravel(footprint):  # The operation would take that for its default.
            raise ValueError(f"footprint is {footprint}; its sides must be at least 1")
        return {"window": footprint}
    if rank != 2:
        raise ValueError(
            f"footprint has the shape {tuple(footprint.shape)}; it must be an array of rows and "
            "columns, a tuple (rows, columns), or one number for both"
        )
    if not has_dtype(footprint, "bool", "uint8"):
        footprint = LIBRARIES[type(footprint)].nonzero(footprint)
    return {"footprint": footprint}


def morphology_options(footprint: Any, options: dict[str, Any]) -> dict[str, Any]:
    heights = options.get("heights")
    if isinstance(heights, list | tuple | np.ndarray):
        options["heights"] = np.asarray(heights, np.float64)
    return dict(**_element_options(footprint), **options)
