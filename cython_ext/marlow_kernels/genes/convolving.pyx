"""The layers of the pretrained network."""

import numpy as np

from libc.math cimport fabsf

from marlow_kernels.cloning cimport cloned


cdef extern from "convolution.h" nogil:
    enum:
        BLOCK_ROWS
        BLOCK_OUTPUTS
        MOST_INPUTS
        HIDDEN
        LETTERS
    ctypedef void (*Multiply)(const float*, const float*, float*, size_t, size_t) noexcept
    Multiply widest_multiply(int lanes)
    void sum_rows(const float* table, const unsigned char* letters, size_t count, float* sums)

cdef enum:
    MOST_OUTPUTS = 96


cdef cloned convolve_row(
    const float* x,
    Py_ssize_t length,
    Py_ssize_t channels,
    const float* weights,
    const float* bias,
    Py_ssize_t outputs,
    Py_ssize_t width,
    Py_ssize_t dilation,
    Py_ssize_t stride,
    float floor,
    const float* residual,
    float* out,
    Multiply multiply,
) noexcept nogil:
    cdef float inputs[BLOCK_ROWS * MOST_INPUTS]
    cdef float sums[BLOCK_ROWS * MOST_OUTPUTS]
    cdef Py_ssize_t block, first, r, tap, c, at, steps = length // stride
    cdef Py_ssize_t reach = dilation * (width // 2) if stride == 1 else 0
    cdef float* into
    cdef const float* source
    for block in range((steps + BLOCK_ROWS - 1) // BLOCK_ROWS):
        first = block * BLOCK_ROWS
        for r in range(BLOCK_ROWS):
            for tap in range(width):
                at = (first + r) * stride + tap * dilation - reach
                into, source = inputs + r * MOST_INPUTS + tap * channels, x + at * channels
                if 0 <= at < length:
                    for c in range(channels):
                        into[c] = source[c] if source[c] > floor else floor
                else:
                    for c in range(channels):
                        into[c] = 0
            for c in range(outputs):
                sums[r * outputs + c] = bias[c]
        multiply(inputs, weights, sums, width * channels, outputs)
        into = out + first * outputs
        if residual:
            source = residual + first * outputs
            for c in range(min(BLOCK_ROWS, steps - first) * outputs):
                into[c] = sums[c] + source[c]
        else:
            for c in range(min(BLOCK_ROWS, steps - first) * outputs):
                into[c] = sums[c]


def convolve(
    const float[:, :, ::1] x,
    const float[:, ::1] weights,
    const float[::1] bias,
    Py_ssize_t dilation=1,
    Py_ssize_t stride=1,
    bint rectify=False,
    const float[:, :, ::1] residual=None,
    int lanes=16,
):
    cdef Py_ssize_t row, channels = x.shape[2], outputs = weights.shape[1]
    if not 0 < channels <= weights.shape[0] <= MOST_INPUTS or weights.shape[0] % channels:
        raise ValueError(f"the weights must be for whole steps, of {MOST_INPUTS} inputs at most")
    if outputs % BLOCK_OUTPUTS or not 0 < outputs <= MOST_OUTPUTS or bias.shape[0] != outputs:
        raise ValueError(f"expected {BLOCK_OUTPUTS} or {MOST_OUTPUTS} outputs, each with a bias")
    if not 0 < dilation <= 1024 or not 0 < stride <= x.shape[1]:
        raise ValueError("the dilation or the stride is out of range")
    result = np.empty((x.shape[0], x.shape[1] // stride, outputs), np.float32)
    cdef float[:, :, ::1] out = result
    cdef bint adds = residual is not None
    if adds and tuple(residual.shape)[:3] != result.shape:
        raise ValueError("the residual must have the shape of the result")
    cdef Multiply multiply = widest_multiply(lanes)
    with nogil:
        for row in range(x.shape[0]):
            convolve_row(
                &x[row, 0, 0],
                x.shape[1],
                channels,
                &weights[0, 0],
                &bias[0],
                outputs,
                weights.shape[0] // channels,
                dilation,
                stride,
                0 if rectify else -1e30,
                &residual[row, 0, 0] if adds else NULL,
                &out[row, 0, 0],
                multiply,
            )
    return result


cdef cloned score_site(
    const unsigned char* window,
    Py_ssize_t width,
    const float* motif,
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
    sum_rows(motif, window, width, own)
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
    cdef Py_ssize_t i, width = motif.shape[0], cell = places.shape[0]
    if (motif.shape[1], places.shape[1], context.shape[0], out.shape[0]) != (LETTERS, 3, 3, 2):
        raise ValueError("expected five letters, three frames and two outputs")
    if not motif.shape[2] == places.shape[2] == out.shape[1] == HIDDEN <= context.shape[2]:
        raise ValueError(f"expected {HIDDEN} hidden units")
    if windows.shape[0] != positions.shape[0] or not width or not cell:
        raise ValueError("expected a window for each position")
    cdef float[:, ::1] scores = np.empty((positions.shape[0], 4), np.float32)
    with nogil:
        for i in range(positions.shape[0]):
            if not 0 <= windows[i] <= bases.shape[0] - width:
                raise ValueError("a window lies outside the bases")
            if not 0 <= positions[i] < cell * context.shape[1]:
                raise ValueError("a site lies outside the cells")
            score_site(
                &bases[windows[i]],
                width,
                &motif[0, 0, 0],
                &context[0, positions[i] // cell, 0],
                context.shape[1] * context.shape[2],
                &places[positions[i] % cell, 0, 0],
                &out[0, 0],
                &scores[i, 0],
            )
    return np.asarray(scores)
