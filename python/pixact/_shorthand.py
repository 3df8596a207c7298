"""The stages whose functions take more than their operations do."""

from typing import Any, Self

import numpy as np

from pixact._arguments import is_image, morphology_options, weights_of
from pixact._stages import Stages
from pixact._types import Array, Size, Values


class Shorthand(Stages):
    """Each method takes the arguments of the function of its name, less the input."""

    def _combine(self, other: Any, how: Any, options: dict[str, Any]) -> Self:
        if is_image(other):
            return self.combine(other, how, **options)
        return self.combine_constant(how, other, **options)

    def add(self, other: Values, **options: Any) -> Self:
        """Adds an image, a number, or a number for each channel."""
        return self._combine(other, "add", options)

    def subtract(self, other: Values, **options: Any) -> Self:
        """Subtracts an image, a number, or a number for each channel."""
        return self._combine(other, "subtract", options)

    def multiply(self, other: Values, **options: Any) -> Self:
        """Multiplies by an image, a number, or a number for each channel."""
        return self._combine(other, "multiply", options)

    def divide(self, other: Values, **options: Any) -> Self:
        """Divides by an image, a number, or a number for each channel."""
        return self._combine(other, "divide", options)

    def abs_difference(self, other: Values, **options: Any) -> Self:
        """The distance from an image, a number, or a number for each channel."""
        return self._combine(other, "abs_difference", options)

    def minimum(self, other: Values, **options: Any) -> Self:
        """The smaller of each sample and an image, a number, or a number for each channel."""
        return self._combine(other, "minimum", options)

    def maximum(self, other: Values, **options: Any) -> Self:
        """The larger of each sample and an image, a number, or a number for each channel."""
        return self._combine(other, "maximum", options)

    def convolve(self, kernel: Any, **options: Any) -> Self:
        """Convolves with a kernel of rows and columns, or with a flat one that has a `window`."""
        if np.ndim(kernel) == 2:
            kernel = weights_of(kernel)
            options.setdefault("window", kernel.shape)
        return super().convolve(kernel, **options)

    def correlate(self, kernel: Any, **options: Any) -> Self:
        """Like `convolve`, but lays the kernel on the image as it is written."""
        return self.convolve(weights_of(kernel), correlate=True, **options)

    def erode(self, footprint: Size | Array | None = None, **options: Any) -> Self:
        """Shrinks bright shapes. `pixact.erode` has the details."""
        return super().erode(**morphology_options(footprint, options))

    def dilate(self, footprint: Size | Array | None = None, **options: Any) -> Self:
        """Grows bright shapes. `pixact.dilate` has the details."""
        return super().dilate(**morphology_options(footprint, options))

    def opening(self, footprint: Size | Array | None = None, **options: Any) -> Self:
        """Removes small bright details. `pixact.opening` has the details."""
        return super().opening(**morphology_options(footprint, options))

    def closing(self, footprint: Size | Array | None = None, **options: Any) -> Self:
        """Fills small dark gaps. `pixact.closing` has the details."""
        return super().closing(**morphology_options(footprint, options))

    def morphological_gradient(self, footprint: Size | Array | None = None, **options: Any) -> Self:
        """Outlines shapes. `pixact.morphological_gradient` has the details."""
        return super().morphological_gradient(**morphology_options(footprint, options))

    def top_hat(self, footprint: Size | Array | None = None, **options: Any) -> Self:
        """Small bright details. `pixact.top_hat` has the details."""
        return super().top_hat(**morphology_options(footprint, options))

    def black_hat(self, footprint: Size | Array | None = None, **options: Any) -> Self:
        """Small dark details. `pixact.black_hat` has the details."""
        return super().black_hat(**morphology_options(footprint, options))
