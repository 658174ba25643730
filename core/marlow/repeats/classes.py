"""The class of a transposon's sequence, from its protein domains or else from its ends."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from marlow.data.genetic_code import genetic_code
from marlow.data.repeats import UNCLASSED
from marlow.data.sequences import reverse_complement
from marlow.homology.profiles import search_profiles
from marlow.repeats.ends import classes_by_ends
from marlow.repeats.transposons import ALSO_IN_HOSTS, transposon_profiles

#: In codons. Shorter stretches between stops are most of six frames, and too short for a domain.
SHORTEST_OPEN = 40
#: Bases that are translated and searched at a time.
_BATCH = 2_000_000
_GYPSY, _COPIA, _ERV, _PAO, _LTR = "LTR/Gypsy", "LTR/Copia", "LTR/ERV", "LTR/Pao", "LTR"
#: The domains that tell a kind. Others, as RVT_1, RVT_3 and PMD, are in several classes.
_DOMAINS = {
    _GYPSY: "RT_RNaseH RT_RNaseH_2 Integrase_H2C2 zf-H2C2 Retrotrans_gag Ty3_capsid RVP_2"
    " gag-asp_proteas Gypsy Transposase_28",
    _COPIA: "RVT_2 gag_pre-integrs Retrotran_gag_2 Retrotran_gag_3",
    _ERV: "TLV_coat Integrase_Zn IN_DBD_C",
    _LTR: "rve RVP",
    "LINE/L1": "Transposase_22 DUF1725 DUF4283 zf-CCHC_4 zf-RVT",
    "LINE": "Exo_endo_phos_2 PRE_C2HC",
    "DNA/MULE-MuDR": "MULE DBD_Tnp_Mut Transposase_mut",
    "DNA/CMC-EnSpm": "Transposase_21 Transposase_23 Transposase_24 Transpos_assoc DUF4216 DUF4218",
    "DNA/hAT": "Dimer_Tnp_hAT DUF659 DUF4413 DBD_Tnp_Hermes",
    "DNA/PIF-Harbinger": "DDE_Tnp_4 HTH_Tnp_4 Plant_tran",
    "DNA/TcMar": "DDE_1 DDE_3 HTH_Tnp_Tc3_1 HTH_Tnp_Tc3_2 HTH_Tnp_Tc5 Transp_Tc5_C DUF4817",
    "DNA/PiggyBac": "DDE_Tnp_1_7 Tnp_zf-ribbon_2",
    "DNA/P": "Tnp_P_element Tnp_P_element_C",
    "DNA/Merlin": "DDE_Tnp_IS1595",
    "DNA": "DDE_5 DDE_Tnp_1",
    "RC/Helitron": "Helitron_like_N",
}
_KINDS = {domain: kind for kind, domains in _DOMAINS.items() for domain in domains.split()}
#: RVT_1 is told by the residues before the two aspartates of its active site.
_ACTIVE_SITES = {
    "LINE": re.compile("[FY]ADD"),
    _ERV: re.compile("[QH]Y[VMI]DD"),
    _PAO: re.compile("[FM]Y[VM]DD"),
    _GYPSY: re.compile("[VAICL][YF][LIVM]DD"),
}
#: What a domain counts for if hosts have it too, as transposons carry pieces of genes.
_HOSTS_WEIGHT = 0.5


class Classed(NamedTuple):
    #: The class, and after a slash any superfamily, as RepeatMasker spells them.
    kind: str = UNCLASSED
    #: 1 or -1: the strand on which it codes, or has its tail. 0 if that is not known.
    strand: int = 0
    #: The profiles that it has. If all are `ALSO_IN_HOSTS`, it may be a family of genes.
    domains: tuple[str, ...] = ()


class _Domain(NamedTuple):
    profile: str
    #: Empty if it tells none.
    kind: str
    weight: float
    strand: int
    #: In codons, along its strand.
    start: int


def classes_of(
    sequences: Sequence[bytes], threads: int | None = None, *, ltr: bool = False
) -> list[Classed]:
    """The class of each repeat. With `ltr`, each is known to be the inside of an LTR element."""
    domains = [each for batch in _batches(sequences) for each in _domains(batch, threads)]
    by_ends = [(_LTR, 0)] * len(sequences) if ltr else classes_by_ends(sequences)
    classed = []
    for found, ends in zip(domains, by_ends, strict=True):
        telling = [each for each in found if each.kind.startswith(_LTR if ltr else "")]
        kind, strand = _by_domains(telling) or ends
        classed.append(Classed(kind, strand, tuple(sorted({each.profile for each in found}))))
    return classed


def _batches(sequences: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    first = bases = 0
    for after, letters in enumerate(sequences, 1):
        bases += len(letters)
        if bases >= _BATCH or after == len(sequences):
            yield sequences[first:after]
            first, bases = after, 0


def _domains(sequences: Sequence[bytes], threads: int | None) -> list[list[_Domain]]:
    places: list[tuple[int, int, int]] = []
    proteins = {}
    for number, letters in enumerate(sequences):
        for strand, start, residues in open_stretches(letters):
            proteins[str(len(places))] = residues
            places.append((number, strand, start))
    found: list[list[_Domain]] = [[] for _ in sequences]
    for hit in search_profiles(transposon_profiles(), proteins, threads=threads):
        number, strand, start = places[int(hit.protein)]
        kind = _KINDS.get(hit.profile, "")
        if hit.profile == "RVT_1":
            residues = proteins[hit.protein][hit.start : hit.end]
            kind = next((k for k, site in _ACTIVE_SITES.items() if site.search(residues)), "")
        weight = hit.domain_score * (_HOSTS_WEIGHT if hit.profile in ALSO_IN_HOSTS else 1)
        found[number].append(_Domain(hit.profile, kind, weight, strand, start + hit.start))
    return found


def open_stretches(letters: bytes) -> Iterator[tuple[int, int, str]]:
    """The strand, first codon and residues of each long stretch without a stop, in six frames."""
    for strand, bases in ((1, letters), (-1, reverse_complement(letters))):
        for frame in range(3):
            residues = genetic_code(1).translate(bases[frame:])
            for stretch in re.finditer(rf"(?<![^*])[^*]{{{SHORTEST_OPEN},}}", residues):
                yield strand, stretch.start(), stretch[0]


def _by_domains(domains: Sequence[_Domain]) -> tuple[str, int] | None:
    """The class with most bits, the strand with most of those, and its best superfamily there."""
    votes: Counter[tuple[str, int]] = Counter()
    for each in domains:
        if each.kind:
            votes[each.kind.partition("/")[0], each.strand] += round(each.weight)
    if not votes:
        return None
    (order, strand), _ = votes.most_common(1)[0]
    own = [each for each in domains if each.strand == strand]
    kinds: Counter[str] = Counter()
    for each in own:
        if each.kind.startswith(f"{order}/"):
            kinds[each.kind] += round(each.weight)
    # Retroviruses and Pao have Gypsy's domains too, so a mark of their own decides.
    if relatives := [kind for kind in (_ERV, _PAO) if kind in kinds]:
        kinds[max(relatives, key=kinds.__getitem__)] += kinds.pop(_GYPSY, 0)
    if kinds:
        return kinds.most_common(1)[0][0], strand
    return _by_integrase(own) if order == _LTR else order, strand


def _by_integrase(domains: Sequence[_Domain]) -> str:
    """Copia's integrase comes before its reverse transcriptase and RNase H, and Gypsy's after."""
    integrases = [each.start for each in domains if each.profile == "rve"]
    polymerases = [each.start for each in domains if each.profile.startswith("RVT_")]
    if not integrases or not polymerases:
        return _LTR
    return _COPIA if np.mean(integrases) < np.mean(polymerases) else _GYPSY
