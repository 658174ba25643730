"""The plainest measure of structure."""

from collections.abc import Sequence
from typing import ClassVar

from marlow.api import Codes, RnaTool
from marlow_plugins.rna_tools.descriptors import Floats, stabilities


class Mfe(RnaTool):
    """The reference row's minimum free energy in kcal/mol, with the sign reversed."""

    name: ClassVar[str] = "mfe"

    def score(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        return stabilities(alignments[:, 0])
