import random

import pytest

from marlow.data.alignment import Row
from marlow.formats.alignment.maf import format_block


@pytest.fixture
def sequence():
    return "".join(random.Random(0).choices("ACGT", k=60))


@pytest.fixture
def write_maf(tmp_path):
    """Writes blocks, each given as {species: letters}."""

    def write(*blocks, name="in.maf"):
        path = tmp_path / name
        with path.open("w") as stream:
            for block in blocks:
                rows = [
                    Row(f"{species}.c", 4, len(text.replace("-", "")), "+", 10**6, text.encode())
                    for species, text in block.items()
                ]
                stream.write(format_block(rows))
        return path

    return write
