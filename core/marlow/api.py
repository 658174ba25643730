"""Everything that a plugin may import from Marlow."""

from marlow.errors import MarlowError
from marlow.genes.annotation import Gene, Transcript
from marlow.plugin.base import Learned, Plugin, Settings, hookimpl

__all__ = [
    "Gene",
    "Learned",
    "MarlowError",
    "Plugin",
    "Settings",
    "Transcript",
    "hookimpl",
]
