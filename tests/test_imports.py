"""Imports point one way: plugins -> marlow.api -> the rest of core -> kernels."""

import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
# Not `ast`, which cannot read Cython.
IMPORT = re.compile(r"^\s*(?:from (marlow[\w.]*) c?import (\w*)|c?import (marlow[\w.]*))", re.M)
ALLOWED = {
    "plugins/marlow_plugins": r"marlow\.api|marlow_plugins",
    "plugins/example/marlow_example": r"marlow\.api|marlow_example",
    "core/marlow": r"marlow(?!\.api\b)|marlow_kernels",
    "cython_ext/marlow_kernels": r"marlow_kernels",
}


def forbidden(source, folder):
    names = [plain or f"{module}.{name}" for module, name, plain in IMPORT.findall(source)]
    return [name for name in names if not re.match(rf"({ALLOWED[folder]})\b", name)]


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_point_one_way(folder):
    paths = [p for p in (CHECKOUT / folder).rglob("*") if p.suffix in (".py", ".pyx", ".pyi")]
    assert paths
    assert [(p.name, name) for p in paths for name in forbidden(p.read_text(), folder)] == []


@pytest.mark.parametrize(
    ("folder", "source"),
    [
        ("plugins/marlow_plugins", "from marlow.genes.lattice.strand import Strand"),
        ("plugins/marlow_plugins", "from marlow_kernels import paths"),
        ("core/marlow", "def late():\n    import marlow_plugins.features"),
        ("core/marlow", "from marlow import api"),
        ("cython_ext/marlow_kernels", "import marlow"),
    ],
)
def test_a_wrong_import_is_seen(folder, source):
    assert forbidden(source, folder)
