"""A convolutional network as a search calls it, with the features `cells` compiled into it."""

import functools
from typing import Any

import numpy as np
from numba import float32, int32

from boardlearn.learners.convolution import arrange, head_for, layers_of, squashed
from boardlearn.learners.convolution_table import HEADS, head_rows
from boardlearn.learners.convolutional_network import Convolution
from boardlearn.learners.network_kernels import single
from boardlearn.learners.windows import Centred, Windows, centred_windows
from boardlearn.value.features import Columns
from boardlearn.value.finding.boards import Kinds
from boardlearn.value.finding.reading import byte_buffer
from boardlearn.value.kernels import Kernels
from boardlearn.value.sets.cells import CellFeatures
from boardlearn_envs.kernels.rules import Floats, Ints, State, float_buffer
from boardlearn_jit import address_of, inline, reinterpret, stack_space, vectors, words_at
from boardlearn_jit.bits import lowest_bit
from boardlearn_jit.vectors import Vector, add, multiply_add, subtract

_numbers, _singles = stack_space(int32), stack_space(float32)
_as_singles, _as_numbers = reinterpret(float32), reinterpret(int32)


def convolved(features: CellFeatures, network: Convolution) -> tuple[Kernels, Any]:
    """The network's kernels, and their parameters: its table, its bound, and then its windows."""
    windows, rows, places, _ = centred_windows(network.grid)
    parts = [
        part.view(np.int32)
        for part in (network.table, np.array([network.bound], np.float32), *windows, rows, places)
    ]
    ends = np.cumsum([part.size for part in parts]).tolist()
    whole_words = np.concatenate([*parts, np.zeros(ends[-1] % 2, np.int32)], axis=None)
    return _kernels(features, network.table.shape[1], tuple(ends)), whole_words


@functools.cache
def _kernels(features: CellFeatures, channels: int, ends: tuple[int, ...]) -> Kernels:
    grid, views, see, added = features.grid, features.views, features.see, features.added
    cells, room = grid.cells, features.most_active
    padded = -(-cells // 8) * 8
    others = len(centred_windows(grid).cores) - grid.columns
    many = len(centred_windows(grid).windows.starts)
    each, head_size = many // cells, head_rows(channels) * channels
    (load, splat), (sums_of, share_of, output) = vectors.of_width(channels), layers_of(channels, each)
    words, unpack, heads = features.game.form.words, features.game.form.unpack, ends[0] - HEADS * head_size
    bound, starts, offsets, links, rows, places, end = ends

    @inline
    def centred_in(parameters: Ints) -> Centred:
        numbers = _as_numbers(parameters)
        windows = Windows(numbers[starts:offsets], numbers[offsets:links], numbers[links:rows])
        return Centred(windows, numbers[rows:places], numbers[places:end], numbers[:0])

    @inline
    def look(state: State, weights: Any, kinds: Kinds) -> Vector:
        """Writes each cell's kind. Returns what the features off the board add to the pooled sums."""
        columns, values, rest = _numbers(room), float_buffer(room), splat(0.0)
        for k in range(added(state, columns, values, see(state, kinds, columns, values))):
            rest = multiply_add(
                splat(single(values[k])), load(weights, (others + columns[k]) * channels), rest
            )
        return rest

    @inline
    def pool(
        centred: Centred, weights: Any, kinds: Kinds, side: int, arranged: Columns, shares: Any
    ) -> tuple[Vector, int]:
        """Writes each cell's share of the pooled sums, as this side sees the board, into `shares`.

        Returns the sum of the shares, and the number of pieces.
        """
        seen, pooled, pieces = byte_buffer(cells), splat(0.0), 0
        for cell in range(cells):
            seen[np.uint32(views.cells[side, cell])] = views.kinds[side, np.uint8(kinds[cell])]
        for cell in range(cells):
            pieces += seen[cell] != 0
        arrange(centred.windows, seen, arranged)
        for cell in range(cells):
            share = share_of(centred, weights, cell, sums_of(centred, weights, cell, arranged, 0))
            vectors.store(shares, cell * channels, share)
            pooled = add(pooled, share)
        return pooled, pieces

    @inline
    def finish(weights: Any, pooled: Vector, pieces: int, side: int) -> float:
        head = heads + head_for(pieces, cells, side) * head_size
        total: float = weights[bound] * squashed(output(weights, head, pooled, _singles(2 * channels)))
        return total

    def estimate(state: State, parameters: Ints) -> float:
        weights, kinds, side = _as_singles(parameters), byte_buffer(cells), state[-1] & 1
        rest = look(state, weights, kinds)
        pooled, pieces = pool(
            centred_in(parameters), weights, kinds, side, _numbers(many), _singles(cells * channels)
        )
        return finish(weights, add(pooled, rest), pieces, side)

    def estimate_all(parent: State, boards: Ints, parameters: Ints, totals: Floats) -> None:
        """For each successor, recomputes only the cells whose windows differ from those of the parent."""
        weights, centred = _as_singles(parameters), centred_in(parameters)
        windows, kinds, before = centred.windows, byte_buffer(padded), byte_buffer(padded)
        now, then = words_at(address_of(kinds), padded // 8), words_at(address_of(before), padded // 8)
        arranged, kept, shares = _numbers(many), _numbers(many), _singles(cells * channels)
        touched, touched_by = _numbers(cells + 1), _numbers(cells)
        now[-1], then[-1], side, parents, parents_pieces = 0, 0, -1, splat(0.0), 0
        see(parent, before, _numbers(room), float_buffer(room))
        for cell in range(cells):
            touched_by[cell] = -1
        for i in range(len(totals)):
            state = unpack(boards[i * words : (i + 1) * words])
            if state[-1] & 1 != side:
                side = state[-1] & 1
                parents, parents_pieces = pool(centred, weights, before, side, arranged, shares)
                for window in range(many):
                    kept[window] = arranged[window]
            pooled, pieces, count = add(parents, look(state, weights, kinds)), parents_pieces, 0
            for word in range(padded // 8):
                differing = now[word] ^ then[word]
                while differing:
                    byte = lowest_bit(differing) >> 3
                    differing &= ~(255 << 8 * byte)
                    changed = np.uint64(8 * word + byte)
                    new, old = (
                        views.kinds[side, np.uint8(kinds[changed])],
                        views.kinds[side, np.uint8(before[changed])],
                    )
                    change, cell = new - old, views.cells[side, changed]
                    pieces += int(new != 0) - int(old != 0)
                    for link in range(np.uint32(windows.offsets[cell]), np.uint32(windows.offsets[cell + 1])):
                        at = np.uint32(windows.links[2 * link])
                        arranged[at] += change * windows.links[2 * link + 1]
                        touched[np.uint64(count)] = centre = at // np.uint32(each)
                        count += touched_by[centre] != i
                        touched_by[centre] = i
            for k in range(count):
                cell = int(touched[k])
                share = share_of(centred, weights, cell, sums_of(centred, weights, cell, arranged, 0))
                pooled = add(pooled, subtract(share, load(shares, cell * channels)))
                for j in range(each):
                    arranged[cell * each + j] = kept[cell * each + j]
            totals[i] = finish(weights, pooled, pieces, side)

    return Kernels(inline(estimate), inline(estimate_all))
