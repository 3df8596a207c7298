"""Histograms, counts and extremes, which merge in any order; and equalisation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import pixact
from pixact import _native
from pixact.dask._graph import Block, Ref, listed
from pixact.dask._request import Request

FAN_IN = 16


def _count(function: Callable[..., Any], shape: tuple[int, ...], /, **arguments: Any) -> Block:
    return np.reshape(function(**arguments, layout="NHWC"), shape)


def _total(parts: list[Block]) -> Block:
    return np.asarray(np.sum(parts, axis=0))


def _added(request: Request, parts: list[Ref]) -> Ref:
    while len(parts) > 1:
        groups = [parts[i : i + FAN_IN] for i in range(0, len(parts), FAN_IN)]
        parts = [request.graph.add(_total, listed(group)) for group in groups]
    return parts[0]


def counts(request: Request) -> Any:
    request.check_same_size()
    shape, options = np.shape(request.sample()), request.task_options()
    parts = [
        request.graph.add(_count, request.function, shape, **request.windows(tile), **options)
        for tile in request.source.tiles()
    ]
    return request.graph.small_array(_added(request, parts), shape, np.int64)


def _locate(dtype: Any, left: int, top: int, /, **arguments: Any) -> list[Block]:
    """The value, x and y of the minimum and then of the maximum, with a number for each group."""
    found = pixact.locate_min_max(**arguments, layout="NHWC")
    fields = []
    for value, x, y in found[:3], found[3:]:
        x, y = np.array(x[0], np.int32, ndmin=1), np.array(y[0], np.int32, ndmin=1)
        fields += [np.array(value[0], dtype, ndmin=1), *np.where(x < 0, x, [x + left, y + top])]
    return fields


def _extreme(chunks: list[list[Block]], side: int) -> list[Block]:
    """The value, x and y of the minimum or the maximum, among the chunks' own in raster order."""
    values, xs, ys = (np.array([chunk[3 * side + i] for chunk in chunks]).T for i in range(3))
    found = []
    for value, x, y in zip(values, xs, ys, strict=True):
        order = np.lexsort([x, y])
        best = pixact.locate_min_max(value[None, order], mask=x[None, order] >= 0)
        index = order[best[3 * side + 1]]  # With no samples anywhere, any chunk's will do.
        found.append((value[index], x[index], y[index]))
    return [np.array(field) for field in zip(*found, strict=True)]


def _field(fields: list[Block], index: int, shape: tuple[int, ...]) -> Block:
    return fields[index].reshape(shape)


def extremes(request: Request) -> Any:
    request.check_same_size()
    like, options, graph = request.sample(), request.task_options(), request.graph
    dtype = np.dtype(np.uint8) if request.source.dtype == bool else request.source.dtype
    chunks = listed(
        graph.add(
            _locate, dtype, tile.columns.start, tile.rows.start, **request.windows(tile), **options
        )
        for tile in request.source.tiles()
    )
    shape, dtypes = np.shape(like[0]), [dtype, np.int32, np.int32][: len(like) // 2]
    sides = [graph.add(_extreme, chunks, side) for side in range(2)]
    fields = [
        (graph.add(_field, s, i, shape), kind) for s in sides for i, kind in enumerate(dtypes)
    ]
    return type(like)(*(graph.small_array(field, shape, kind) for field, kind in fields))


def _count_levels(block: Block) -> Block:
    return np.asarray(_native.count_levels((block[0],)))


def _equalize(block: Block, shape: tuple[int, int], histogram: Block) -> Block:
    return np.asarray(_native.equalize_piece((block[0], shape, histogram))[None])


def equalize(request: Request) -> Any:
    like, source, graph = request.sample(), request.source, request.graph
    chunks = {tile.at: request.windows(tile)["source"] for tile in source.tiles()}
    histogram = _added(request, [graph.add(_count_levels, chunk) for chunk in chunks.values()])
    shape = source.array.shape[1:3]
    blocks = {at: graph.add(_equalize, chunk, shape, histogram) for at, chunk in chunks.items()}
    return request.image_result(blocks, source.chunks, like)
