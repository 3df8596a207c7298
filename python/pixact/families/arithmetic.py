"""Arithmetic by name, where the second operand is an image or constants.

Each function takes the keywords of `combine`. Integer results saturate instead of wrapping around.
"""

from typing import Any

from pixact import operations
from pixact._arguments import is_image
from pixact._types import ArrayT, Values

__all__ = ["abs_difference", "add", "divide", "maximum", "minimum", "multiply", "subtract"]


def _combine(source: ArrayT, other: Any, how: Any, options: dict[str, Any]) -> ArrayT:
    result: ArrayT = (
        operations.combine(source, other, how, **options)
        if is_image(other)
        else operations.combine_constant(source, how, other, **options)
    )
    return result


def add(source: ArrayT, other: Values, **options: Any) -> ArrayT:
    """Adds an image, a number, or a number for each channel."""
    return _combine(source, other, "add", options)


def subtract(source: ArrayT, other: Values, **options: Any) -> ArrayT:
    """Subtracts an image, a number, or a number for each channel."""
    return _combine(source, other, "subtract", options)


def multiply(source: ArrayT, other: Values, **options: Any) -> ArrayT:
    """Multiplies by an image, a number, or a number for each channel."""
    return _combine(source, other, "multiply", options)


def divide(source: ArrayT, other: Values, **options: Any) -> ArrayT:
    """Divides by an image, a number, or a number for each channel."""
    return _combine(source, other, "divide", options)


def abs_difference(source: ArrayT, other: Values, **options: Any) -> ArrayT:
    """The distance from an image, a number, or a number for each channel."""
    return _combine(source, other, "abs_difference", options)


def minimum(source: ArrayT, other: Values, **options: Any) -> ArrayT:
    """The smaller of each sample and an image, a number, or a number for each channel."""
    return _combine(source, other, "minimum", options)


def maximum(source: ArrayT, other: Values, **options: Any) -> ArrayT:
    """The larger of each sample and an image, a number, or a number for each channel."""
    return _combine(source, other, "maximum", options)
