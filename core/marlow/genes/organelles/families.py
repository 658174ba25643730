"""The bundled proteins of organelles, and the profiles that are made of them."""

import gzip
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from pyhmmer import easel, hmmer, plan7

AMINO = easel.Alphabet.amino()
FOLDER = files("marlow") / "configs" / "organelles"
#: Calibration only sets the search's filters here, so a few random sequences are enough.
_CALIBRATION: dict[str, Any] = {"EmN": 20, "EvN": 10, "EfN": 10}


@dataclass(frozen=True)
class Family:
    """One gene, as several species have it."""

    gene: str
    product: str
    proteins: tuple[str, ...]
    #: The lengths of its first exon, in the species that give it introns.
    first_exons: frozenset[int]

    # Before Python 3.12, `cached_property` lets only one thread compute at a time.
    @property
    @cache  # noqa: B019
    def members(self) -> list[Any]:
        """A profile of each protein. A near relative shows best where a gene begins and ends."""
        return [_builder().build(each, plan7.Background(AMINO))[0] for each in self._sequences]

    @property
    @cache  # noqa: B019
    def profile(self) -> Any:
        """One of them all, which finds distant relatives."""
        profile = sorted(self.members, key=lambda each: each.M)[len(self.members) // 2]
        for _ in range(min(len(self.proteins) // 2, 2)):
            alignment: Any = hmmer.hmmalign(profile, self._sequences, digitize=True)
            alignment.name = self.gene
            profile = _builder().build_msa(alignment, plan7.Background(AMINO))[0]
        return profile

    @property
    def _sequences(self) -> list[Any]:
        return [digital(str(number), each) for number, each in enumerate(self.proteins)]


def digital(name: str, protein: str) -> Any:
    return easel.TextSequence(name=name, sequence=protein).digitize(AMINO)


def _builder() -> Any:
    return plan7.Builder(AMINO, **_CALIBRATION)


@cache
def families(organelle: str, without: Collection[str] = ()) -> dict[str, Family]:
    """By gene. `without` names sources to leave out, so that accuracy can be measured on them."""
    lines = gzip.decompress((FOLDER / "proteins.faa.gz").read_bytes()).decode().splitlines()
    members: dict[tuple[str, str], dict[str, int]] = {}
    for header, protein in zip(lines[::2], lines[1::2], strict=True):
        name, product = header[1:].split(" ", 1)
        kind, gene, source, first_exon = name.split("/")
        if kind == organelle and source not in without:
            members.setdefault((gene, product), {})[protein] = int(first_exon)
    return {
        gene: Family(gene, product, tuple(found), frozenset(found.values()) - {0})
        for (gene, product), found in members.items()
    }
