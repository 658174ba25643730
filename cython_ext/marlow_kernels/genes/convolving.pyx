"""The layers of the pretrained network."""

import numpy as np

from libc.math cimport INFINITY, fabsf
from libc.string cimport memcpy, memset

from marlow_kernels.cloning cimport cloned


cdef extern from "convolution.h" nogil:
    enum:
        BLOCK_ROWS
        BLOCK_OUTPUTS
        HIDDEN
        LETTERS
    ctypedef struct Strided:
        const float* values
        size_t rows, row_step, taps, tap_step, depth, depth_step
    ctypedef void (*Multiply)(Strided, const float*, float*, size_t) noexcept
    Multiply widest_multiply(int lanes)
    void sum_rows(const float* table, const unsigned char* letters, size_t count, float* sums)
    void __builtin_prefetch(const void* address)

cdef enum:
    # So many steps are worked on at a time, to stay in the cache.
    STEPS = 8 * BLOCK_ROWS
    # The cell of a site so many ahead is fetched, as no cache holds those of a tile.
    AHEAD = 4


cdef struct Layer:
    Py_ssize_t length, channels, outputs, taps, dilation, reach
    float floor
    Multiply multiply


cdef Layer layer_of(
    const float[:, :, ::1] x, Py_ssize_t inputs, Py_ssize_t outputs, Py_ssize_t dilation,
    bint rectify, int lanes,
) except *:
    cdef Py_ssize_t channels = x.shape[2]
    if not 0 < channels <= inputs or inputs % channels or not inputs // channels % 2:
        raise ValueError("the weights must be for an odd number of whole steps")
    if outputs % BLOCK_OUTPUTS or not outputs:
        raise ValueError(f"the outputs must be a multiple of {BLOCK_OUTPUTS}")
    if not 0 < dilation <= 1024:
        raise ValueError("the dilation is out of range")
    cdef Py_ssize_t taps = inputs // channels
    return Layer(
        x.shape[1], channels, outputs, taps, dilation, taps // 2 * dilation,
        0 if rectify else -INFINITY, widest_multiply(lanes),
    )


cdef float[::1] room(Py_ssize_t count):
    """It starts on a line of the cache: a vector that straddles two is slow to load."""
    values = np.empty(count + 16, np.float32)
    return values[-values.ctypes.data % 64 // 4 :]


cdef cloned gather(const Layer* layer, const float* x, Py_ssize_t first, float* seen) noexcept nogil:
    """What STEPS steps from `first` see: rectified, and with zeros past the ends."""
    cdef Py_ssize_t i, channels = layer.channels, start = first - layer.reach
    cdef Py_ssize_t size = (STEPS + 2 * layer.reach) * channels
    cdef Py_ssize_t low = max(-start, 0) * channels
    cdef Py_ssize_t high = min((layer.length - start) * channels, size)
    cdef const float* source = x + max(start, 0) * channels
    cdef float floor = layer.floor
    memset(seen, 0, 4 * low)
    for i in range(high - low):
        seen[low + i] = source[i] if source[i] > floor else floor
    memset(seen + high, 0, 4 * (size - high))


cdef cloned convolve_row(
    const Layer* layer,
    const float* x,
    const float* weights,
    const float* bias,
    const float* gate,
    const float* residual,
    float* out,
    float* seen,
    float* sums,
) noexcept nogil:
    cdef Py_ssize_t block, i, at, steps, channels = layer.channels, outputs = layer.outputs
    cdef float value
    for block in range((layer.length + STEPS - 1) // STEPS):
        at, steps = block * STEPS * outputs, min(STEPS, layer.length - block * STEPS)
        gather(layer, x, block * STEPS, seen)
        for i in range(STEPS):
            memcpy(sums + i * outputs, bias, 4 * outputs)
        i = (steps + BLOCK_ROWS - 1) // BLOCK_ROWS * BLOCK_ROWS
        layer.multiply(
            Strided(seen, i, channels, layer.taps, layer.dilation * channels, channels, 1),
            weights, sums, outputs,
        )
        if gate:
            for i in range(steps * outputs):
                value = sums[i]
                sums[i] = value if gate[at + i] > 0 else 0
        if residual:
            for i in range(steps * outputs):
                out[at + i] = sums[i] + residual[at + i]
        else:
            memcpy(out + at, sums, 4 * steps * outputs)


def convolve(
    const float[:, :, ::1] x,
    const float[:, ::1] weights,
    const float[::1] bias,
    Py_ssize_t dilation=1,
    bint rectify=False,
    const float[:, :, ::1] residual=None,
    const float[:, :, ::1] gate=None,
    int lanes=16,
):
    cdef Layer layer = layer_of(x, weights.shape[0], weights.shape[1], dilation, rectify, lanes)
    if bias.shape[0] != layer.outputs:
        raise ValueError("expected a bias for each output")
    result = np.empty((x.shape[0], layer.length, layer.outputs), np.float32)
    cdef bint adds = residual is not None, gates = gate is not None
    if (adds and tuple(residual.shape)[:3] != result.shape) or (
        gates and tuple(gate.shape)[:3] != result.shape
    ):
        raise ValueError("the residual and the gate must have the shape of the result")
    cdef float[:, :, ::1] out = result
    cdef float[::1] seen = room((STEPS + 2 * layer.reach) * layer.channels)
    cdef float[::1] sums = room(STEPS * layer.outputs), aligned = room(weights.size)
    cdef Py_ssize_t row
    with nogil:
        memcpy(&aligned[0], &weights[0, 0], 4 * weights.shape[0] * layer.outputs)
        for row in range(x.shape[0] if layer.length else 0):
            convolve_row(
                &layer,
                &x[row, 0, 0],
                &aligned[0],
                &bias[0],
                &gate[row, 0, 0] if gates else NULL,
                &residual[row, 0, 0] if adds else NULL,
                &out[row, 0, 0],
                &seen[0],
                &sums[0],
            )
    return result


cdef cloned add_slopes(
    const Layer* layer, const float* x, const float* slope, float* weights, float* bias, float* seen
) noexcept nogil:
    cdef Py_ssize_t block, tap, i, o, steps, channels = layer.channels, outputs = layer.outputs
    for block in range((layer.length + STEPS - 1) // STEPS):
        steps = min(STEPS, layer.length - block * STEPS)
        gather(layer, x, block * STEPS, seen)
        for tap in range(layer.taps):
            layer.multiply(
                Strided(seen + tap * layer.dilation * channels, channels, 1, 1, 0, steps, channels),
                slope, weights + tap * channels * outputs, outputs,
            )
        for i in range(steps):
            for o in range(outputs):
                bias[o] += slope[o]
            slope += outputs


def parameter_slopes(
    const float[:, :, ::1] x,
    const float[:, :, ::1] slope,
    Py_ssize_t taps,
    Py_ssize_t dilation=1,
    bint rectify=False,
    int lanes=16,
):
    cdef Layer layer = layer_of(x, taps * x.shape[2], slope.shape[2], dilation, rectify, lanes)
    if layer.channels % BLOCK_ROWS or (x.shape[0], layer.length) != (slope.shape[0], slope.shape[1]):
        raise ValueError(f"expected a slope for each step, and a multiple of {BLOCK_ROWS} channels")
    cdef Py_ssize_t row, inputs = taps * layer.channels, size = (inputs + 1) * layer.outputs
    cdef float[::1] seen = room((STEPS + 2 * layer.reach) * layer.channels), sums = room(size)
    sums[:] = 0
    with nogil:
        for row in range(x.shape[0] if layer.length else 0):
            add_slopes(
                &layer, &x[row, 0, 0], &slope[row, 0, 0], &sums[0], &sums[size - layer.outputs], &seen[0]
            )
    found = np.asarray(sums)[:size].reshape(inputs + 1, layer.outputs)
    return found[:inputs], found[inputs]


cdef cloned score_site(
    const unsigned char* window,
    Py_ssize_t width,
    const float* pairs,
    const float* context,
    Py_ssize_t frame_step,
    const float* place,
    const float* out,
    float* scores,
) noexcept nogil:
    cdef float own[HIDDEN]
    cdef float terms[HIDDEN]
    cdef float unit
    cdef Py_ssize_t h, frame
    sum_rows(pairs, window, width // 2, own)
    for frame in range(4):
        if frame < 3:
            for h in range(HIDDEN):
                unit = own[h] + context[frame * frame_step + h] + place[frame * HIDDEN + h]
                terms[h] = out[h] * (unit + fabsf(unit))
        else:
            for h in range(HIDDEN):
                terms[h] = out[HIDDEN + h] * (own[h] + fabsf(own[h]))
        # Halving, as a plain sum may not be reordered into vectors.
        for h in range(16):
            terms[h] += terms[h + 16] + terms[h + 32] + terms[h + 48]
        for h in range(4):
            terms[h] += terms[h + 4] + terms[h + 8] + terms[h + 12]
        scores[frame] = (terms[0] + terms[1] + terms[2] + terms[3]) / 2  # x + |x| is twice max(x, 0)


def site_logits(
    const unsigned char[::1] bases,
    const Py_ssize_t[::1] windows,
    const Py_ssize_t[::1] positions,
    const float[:, :, ::1] motif,
    const float[:, :, ::1] context,
    const float[:, :, ::1] places,
    const float[:, ::1] out,
):
    cdef Py_ssize_t i, later, frame, line, width = motif.shape[0], cell = places.shape[0]
    if (motif.shape[1], places.shape[1], context.shape[0], out.shape[0]) != (LETTERS, 3, 3, 2):
        raise ValueError("expected five letters, three frames and two outputs")
    if not motif.shape[2] == places.shape[2] == out.shape[1] == HIDDEN <= context.shape[2]:
        raise ValueError(f"expected {HIDDEN} hidden units")
    if windows.shape[0] != positions.shape[0] or not width or width % 2 or not cell:
        raise ValueError("expected a window of even width for each position")
    cdef float[:, ::1] scores = np.empty((positions.shape[0], 4), np.float32)
    # Two bases at a time halve the rows that are summed.
    cdef float[::1] pairs = room(width // 2 * LETTERS * LETTERS * HIDDEN)
    rows = np.asarray(motif)
    both = np.asarray(pairs)[: width // 2 * LETTERS * LETTERS * HIDDEN]
    np.add(rows[::2, :, None], rows[1::2, None], both.reshape(-1, LETTERS, LETTERS, HIDDEN))
    with nogil:
        for i in range(positions.shape[0]):
            if not 0 <= windows[i] <= bases.shape[0] - width:
                raise ValueError("a window lies outside the bases")
            if not 0 <= positions[i] < cell * context.shape[1]:
                raise ValueError("a site lies outside the cells")
            later = positions[min(i + AHEAD, positions.shape[0] - 1)] // cell
            for frame in range(3 if 0 <= later < context.shape[1] else 0):
                for line in range(HIDDEN // 16):
                    __builtin_prefetch(&context[frame, later, 16 * line])
            score_site(
                &bases[windows[i]],
                width,
                &pairs[0],
                &context[0, positions[i] // cell, 0],
                context.shape[1] * context.shape[2],
                &places[positions[i] % cell, 0, 0],
                &out[0, 0],
                &scores[i, 0],
            )
    return np.asarray(scores)
