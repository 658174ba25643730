"""The networks that come with Marlow. A model names one by its checksum, and holds any other."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from marlow.errors import MarlowError
from marlow.plugin.base import Learned

#: Holds CHECKSUM.npz. Users' models name these, so once one has been released and then replaced,
#: it moves to the folder `earlier` in here.
NETWORKS = Path(__file__).parents[2] / "configs" / "networks"
_CHECKSUM = "checksum"


def checksum(parameters: Learned) -> str:
    digest = hashlib.sha256()
    for name, values in sorted(parameters.items()):
        digest.update(f"{name} {values.shape}".encode() + values.astype("<f2").tobytes())
    return digest.hexdigest()[:16]


def named(parameters: Learned) -> Learned:
    """What a model keeps of a network: its checksum if it is shipped, and else all of it."""
    found = checksum(parameters)
    return {_CHECKSUM: np.array(found)} if found in _files() else parameters


def name_of(kept: Learned) -> str:
    """The checksum of the network that a model keeps."""
    return str(kept[_CHECKSUM]) if _CHECKSUM in kept else checksum(kept)


def current() -> list[Learned]:
    """The shipped networks that new models choose from, as models keep them."""
    return [{_CHECKSUM: np.array(path.stem)} for path in sorted(NETWORKS.glob("*.npz"))]


def parameters_of(kept: Learned) -> Learned:
    """From what a model keeps of a network, its parameters as the kernels take them."""
    return _shipped(str(kept[_CHECKSUM])) if _CHECKSUM in kept else _widened(kept)


def _files() -> dict[str, Path]:
    return {path.stem: path for path in NETWORKS.rglob("*.npz")}


@cache
def _shipped(name: str) -> Learned:
    if name not in (files := _files()):
        raise MarlowError(f"this version of Marlow lacks the network {name!r:.40}")
    with np.load(files[name]) as arrays:
        return _widened(arrays)


def _widened(parameters: Learned) -> Learned:
    return {name: np.ascontiguousarray(each, np.float32) for name, each in parameters.items()}
