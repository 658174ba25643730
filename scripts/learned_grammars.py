"""The weights of the grammars of `learned`, as a log-linear function of far fewer parameters."""

import numpy as np

from marlow.rna.alignment.encoding import GAP_CODE, UNKNOWN_CODE
from marlow_kernels.rna.ensembles import HEADS, ROLE_REACH, WEIGHT_SHAPES

OFFSETS, KINDS, ROLES = WEIGHT_SHAPES["motifs"]
MIDDLE = OFFSETS // 2
HAIRPIN, EXTERIOR, INTERIOR, LOOP = 0, 2, 4, 8
LETTERS = GAP_CODE + 1

# The grammars start out different: from weak stems around any loop, to strong ones and short loops.
# Each has the strength of its stems, the decay of its hairpin loops, the cost of a stem, how far
# its motifs reach (wide ones can learn a family by heart), and the expert that starts on it.
STRENGTH, HAIRPIN_DECAY, STEM_COST, GRAMMAR_REACH, FIRST_EXPERT = np.array(
    [
        (1, 1.5, 3, 2, 0),  # miRNAs
        (0.8, 0.5, 6, 3, 0),
        (1.1, 1, 4, 2, 5),
        (0.8, 0.5, 6, 1, 5),
        (0.6, 0, 5, 8, 1),  # C/D snoRNAs
        (0.6, 0, 6, 8, 1),
        (0.6, 0.5, 6, 8, 6),
        (1, 0.5, 4, 8, 2),  # H/ACA snoRNAs
        (0.8, 0.5, 6, 8, 2),
        (0.8, 1, 5, 8, 7),
        (0.6, 1.5, 5, 8, 3),  # tRNAs
        (0.8, 1.5, 6, 8, 3),
        (1, 1.5, 7, 8, 3),
        (0.8, 1.5, 6, 8, 8),
        (1, 1.5, 4, 2, 4),  # the rest
        (1, 1.5, 2, 1, 9),
    ]
).T
_REACH = np.minimum.outer(ROLE_REACH, GRAMMAR_REACH)
_USED = abs(np.arange(OFFSETS) - MIDDLE)[:, None, None, None] <= _REACH

WATSON_CRICK, WOBBLE, MISMATCH, ONE_GAP, TWO_GAPS = range(5)
_CLASS = np.full((LETTERS, LETTERS), MISMATCH)
_CLASS[[0, 3, 1, 2], [3, 0, 2, 1]] = WATSON_CRICK
_CLASS[[2, 3], [3, 2]] = WOBBLE
_CLASS[GAP_CODE] = _CLASS[:, GAP_CODE] = ONE_GAP
_CLASS[GAP_CODE, GAP_CODE] = TWO_GAPS
#: The six pairs that can form, apart, and all others as one.
_TYPE = np.where(_CLASS <= WOBBLE, np.arange(KINDS).reshape(LETTERS, LETTERS), -1)
_BASE = np.eye(LETTERS)[:, :UNKNOWN_CODE]
# Pairs: one row pairs a with c, the other b with d. Stacks: a-d encloses b-c.
_a, _b, _c, _d = np.indices((LETTERS,) * 4).reshape(4, -1)
_LOG_SPANS = np.log(np.maximum(np.arange(*WEIGHT_SHAPES["spans"]), 4))


def _one_hot(*traits):
    _, which = np.unique(np.stack(traits, axis=1), axis=0, return_inverse=True)
    return np.eye(which.max() + 1)[which.ravel()]


def _word(*letters):
    """One-hot words of known bases."""
    known = np.all([each < UNKNOWN_CODE for each in letters], axis=0)
    words = np.ravel_multi_index(letters, [UNKNOWN_CODE] * len(letters), mode="clip")
    return np.eye(UNKNOWN_CODE ** len(letters))[words] * known[:, None]


def _designs():
    """What each entry of a table is made of. Finer traits are scaled down, so they learn less."""
    upper, lower = _CLASS[_a, _c], _CLASS[_b, _d]
    changes = (_a != _b).astype(int) + (_c != _d)
    pairs = [
        _one_hot(upper) + _one_hot(lower),
        (_word(_a, _c) + _word(_b, _d)) / 2,
        _one_hot(np.minimum(upper, lower), np.maximum(upper, lower), changes),
    ]
    stacks = [
        _one_hot(_CLASS[_a, _d], _CLASS[_b, _c]),
        _one_hot(_TYPE[_a, _d], _TYPE[_b, _c]) / 2,
        _word(_a, _b, _c, _d) / 4,
    ]
    one, other = np.indices((LETTERS, LETTERS)).reshape(2, -1)
    centred = _BASE - _BASE.mean(axis=1, keepdims=True)
    motifs = [
        centred[one] + centred[other],
        centred[one] * (one == other)[:, None],
        (one != other) & (np.maximum(one, other) < UNKNOWN_CODE),
        (one == GAP_CODE) != (other == GAP_CODE),
    ]
    knots = np.log([4, 6, 9, 14, 22, 35, 50, 65, 80, 110, 160])
    ramps = [np.interp(_LOG_SPANS, knots, peak) for peak in np.eye(len(knots))]
    lengths = np.column_stack([np.ones(len(_LOG_SPANS)), *ramps])
    return {
        "pairs": np.hstack(pairs),
        "stacks": np.hstack(stacks),
        "motifs": np.column_stack(motifs) / 2,
        "hairpins": lengths,
        "spans": lengths,
    }


def _priors():
    """The log weights that the parameters add to, and decay towards."""
    pair = np.array([0, -0.3, -1.6, -1.8, -1])[_CLASS]
    pair[[1, 2], [2, 1]] = 0.55
    stacked = (_CLASS[_a, _d] <= WOBBLE) & (_CLASS[_b, _c] <= WOBBLE)
    motifs = np.zeros((OFFSETS, KINDS, ROLES, HEADS))
    costs = {HAIRPIN: 3, EXTERIOR: STEM_COST, INTERIOR: 2.5, LOOP: 0.4}
    for role, cost in costs.items():
        motifs[MIDDLE, :, role] = -cost
    return {
        "pairs": np.outer(pair[_a, _c] + pair[_b, _d], STRENGTH),
        "stacks": np.outer(0.35 * stacked, STRENGTH),
        "motifs": motifs.reshape(OFFSETS, KINDS, -1),
        "hairpins": np.outer(_LOG_SPANS[0] - _LOG_SPANS, HAIRPIN_DECAY),
        "spans": 0,
    }


DESIGNS, PRIORS = _designs(), _priors()


def first_parameters(random):
    found = {name: np.zeros((design.shape[1], HEADS)) for name, design in DESIGNS.items()}
    found["pairs"] = random.normal(0, 0.03, found["pairs"].shape)
    found["motifs"] = random.normal(0, 0.05, (OFFSETS, len(found["motifs"]), ROLES, HEADS))
    return found | {"roles": np.zeros((ROLES, HEADS))}


def weights_of(parameters):
    """The weights in the kernel's layout."""
    motifs = parameters["motifs"] * _USED
    used = parameters | {"motifs": motifs.reshape(*motifs.shape[:2], -1)}
    logs = {name: DESIGNS[name] @ used[name] + PRIORS[name] for name in WEIGHT_SHAPES}
    logs["motifs"][MIDDLE] += parameters["roles"].ravel()
    return np.exp(np.vstack([table.reshape(-1, HEADS) for table in logs.values()]))


def gradient_of(by_log_weights):
    """From a gradient in the kernel's layout to that of the parameters."""
    ends = np.cumsum([np.prod(shape) for shape in WEIGHT_SHAPES.values()])
    tables = dict(zip(WEIGHT_SHAPES, np.split(by_log_weights, ends[:-1]), strict=True))
    tables["motifs"] = tables["motifs"].reshape(OFFSETS, KINDS, -1)
    found = {name: DESIGNS[name].T @ table for name, table in tables.items()}
    found["motifs"] = found["motifs"].reshape(OFFSETS, -1, ROLES, HEADS) * _USED
    return found | {"roles": tables["motifs"][MIDDLE].sum(axis=0).reshape(ROLES, HEADS)}
