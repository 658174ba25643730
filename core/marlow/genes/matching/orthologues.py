"""Groups of orthologues, which grow by a genome at a time.

A genome is compared with the first gene of each group, and not with every other genome. So time
grows with the number of genomes, and a further one changes no earlier gene's group.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from marlow.data.annotation import Annotation
from marlow.evidence.aligning.protein_search.residues import ProteinSet
from marlow.formats.annotation.gene_files import in_file_order, main_proteins
from marlow.genes.matching.identity import identity
from marlow.genes.matching.synteny import NEIGHBOURS, Pair, Place, merits
from marlow.homology.naming import most_alike

#: Orthologues have this share of the longer protein in common.
_LEAST_IDENTITY = 0.3
#: A pair is of paralogues if either has a partner with so much more merit.
_MARGIN = 2 * NEIGHBOURS
#: So many groups are tried for a gene.
_CANDIDATES = 5


class Member(NamedTuple):
    """A coding gene. It has the ID of its `source` in the leader, or else its `protein`."""

    id: str
    place: Place
    residues: int
    source: str
    protein: str


def members_of(genes: Annotation, genome: Mapping[str, bytes], source_tag: str) -> list[Member]:
    """Along the genome. In a follower, the attribute `source_tag` names a gene's source."""
    proteins = main_proteins(genes, genome)
    return [
        Member(gene.id, Place.of(gene), len(protein), source, "" if source else protein)
        for gene in in_file_order(genes, genome)
        if (protein := proteins.get(gene.id, "").removesuffix("*"))
        for source in [gene.attributes.get(source_tag, [""])[0]]
    ]


class Orthologues:
    """Groups are numbered from 0, as they are founded."""

    def __init__(self) -> None:
        #: By genome and then by group, the ID and the length of each protein.
        self.cells: dict[str, dict[int, dict[str, int]]] = {}
        self._founders: list[tuple[Place, str]] = []

    def __len__(self) -> int:
        return len(self._founders)

    def groups_of(self, members: Sequence[Member], leader: str, threads: int | None) -> list[int]:
        """For a further genome. Carried genes go with their sources, and the rest one to one."""
        sources = {id: group for group, ids in self.cells.get(leader, {}).items() for id in ids}
        groups = {n: sources[x.source] for n, x in enumerate(members) if x.source in sources}
        taken = set(groups.values())
        for n, group in self._pairs(members, threads):
            if n not in groups and group not in taken:
                groups[n] = group
                taken.add(group)
        fresh = iter(range(len(self), len(self) + len(members)))
        return [groups[n] if n in groups else next(fresh) for n in range(len(members))]

    def add(self, genome: str, members: Sequence[Member], groups: Sequence[int]) -> None:
        cells = self.cells[genome] = {}
        for each, group in zip(members, groups, strict=True):
            cells.setdefault(group, {})[each.id] = each.residues
            if group == len(self):
                place = each.place._replace(seqid=f"{genome}/{each.place.seqid}")
                self._founders.append((place, each.protein))

    def _pairs(self, members: Sequence[Member], threads: int | None) -> list[tuple[int, int]]:
        """Of a gene and a group that are about each other's best, by falling merit."""
        rows = [n for n, each in enumerate(members) if each.protein]
        if not (rows and self._founders):
            return []
        theirs = ProteinSet.of(protein.encode() for _, protein in self._founders)
        found = most_alike(theirs, (members[n].protein for n in rows), _CANDIDATES, threads)
        pairs = {
            (rows[row], group): Pair(ours.place, place, likeness)
            for row, some in found.items()
            for group in some
            for ours, (place, protein) in [(members[rows[row]], self._founders[group])]
            if (likeness := identity(ours.protein, protein)) >= _LEAST_IDENTITY
        }
        merit = dict(zip(pairs, merits(list(pairs.values())).tolist(), strict=True))
        of_gene, of_group = defaultdict[int, float](float), defaultdict[int, float](float)
        for (n, group), value in merit.items():
            of_gene[n], of_group[group] = max(of_gene[n], value), max(of_group[group], value)
        return [
            (n, group)
            for n, group in sorted(merit, key=lambda pair: (-merit[pair], pair))
            if merit[n, group] >= max(of_gene[n], of_group[group]) - _MARGIN
        ]
