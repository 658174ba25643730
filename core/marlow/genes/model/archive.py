"""The file that holds a trained model: a ZIP of `model.json` and NumPy arrays."""

import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError, file_error
from marlow.formats.files import FilePath, reading, write_bytes
from marlow.plugin.base import Learned

#: In megabytes, packed or not.
LARGEST_MODEL, LARGEST_MANIFEST = 250, 10
MAX_MEMBERS = 10_000

_MANIFEST = "model.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError),
    *(EOFError, LookupError, OverflowError, RuntimeError, SyntaxError, TypeError, ValueError),
)


def write_archive(path: FilePath, manifest: str, learned: Mapping[str, Learned]) -> None:
    members = {_MANIFEST: manifest.encode()}
    for feature, arrays in learned.items():
        for name, array in arrays.items():
            members[f"{feature}/{name}.npy"] = _packed(feature, name, array)
    if sum(map(len, members.values())) / 1e6 > LARGEST_MODEL or len(members) > MAX_MEMBERS:
        limits = f"{LARGEST_MODEL} MB and {MAX_MEMBERS:,} arrays"
        raise file_error(path, None, f"the features learned more than a model may hold, {limits}")
    with write_bytes(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def as_loaded(feature: str, learned: Learned) -> Learned:
    """What a feature would get back from an archive. Raises if it could not be saved in one."""
    return {name: _array(_packed(feature, name, array)) for name, array in learned.items()}


def _packed(feature: str, name: str, array: NDArray[Any]) -> bytes:
    try:
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        _array(buffer.getvalue())
    except ValueError as error:
        cause = f"'{name}' is not an array of numbers or text, free of NaN"
        raise MarlowError(f"the feature '{feature}' cannot be saved: {cause}") from error
    return buffer.getvalue()


@contextmanager
def open_archive(path: FilePath) -> Iterator[zipfile.ZipFile]:
    """An archive that is within the limits. Damage that shows in this block becomes an error."""

    def at_most(amount: float, limit: int, what: str) -> None:
        if amount > limit:
            raise file_error(path, None, f"a trained model may hold {limit:,} {what} at most")

    try:
        with reading(path):
            at_most(Path(path).stat().st_size / 1e6, LARGEST_MODEL, "MB")
            with zipfile.ZipFile(path) as archive:
                members = archive.infolist()
                at_most(len(members), MAX_MEMBERS, "files")
                at_most(sum(member.file_size for member in members) / 1e6, LARGEST_MODEL, "MB")
                at_most(archive.getinfo(_MANIFEST).file_size / 1e6, LARGEST_MANIFEST, "MB of JSON")
                yield archive
    except _DAMAGE as error:
        cause = "not a trained model, or a damaged one; `marlow train` makes one"
        raise file_error(path, None, cause) from error


def read_manifest(archive: zipfile.ZipFile) -> Any:
    return json.loads(_member(archive, _MANIFEST))


def read_arrays(archive: zipfile.ZipFile, names: Mapping[str, list[str]]) -> dict[str, Learned]:
    """Each feature's arrays, given their names."""
    members = [f"{feature}/{name}" for feature in names for name in names[feature]]
    if len(set(members)) < len(members):
        raise ValueError("an array is listed twice")
    return {
        feature: {name: _array(_member(archive, f"{feature}/{name}.npy")) for name in own}
        for feature, own in names.items()
    }


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than its stated size is unpacked, which `zipfile` can ensure only for deflate."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("another kind of compression")
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _array(content: bytes) -> NDArray[Any]:
    """Like `np.load`, but a header cannot ask for more memory than the data fills."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    # Even an empty array could have billions of rows for a feature to loop over.
    if dtype.kind not in "biufSU" or not all(0 <= n <= max(len(content), 1 << 16) for n in shape):
        raise ValueError("not an array of numbers or text")
    values = np.frombuffer(content, dtype, math.prod(shape), stream.tell())
    if dtype.kind == "f" and np.isnan(values).any():
        raise ValueError("not a number")
    return values.reshape(shape, order="F" if fortran else "C").copy()
