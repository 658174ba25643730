"""Telling the genes of transposons from the host's, by their domains and their copy number."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Annotation, Gene
from marlow.data.genetic_code import coding_sequence
from marlow.data.intervals import Intervals
from marlow.data.repeats import Repeats
from marlow.formats.annotation.gene_files import main_proteins
from marlow.formats.repeats.kinds import has_superfamily
from marlow.genes.assembly.copies import REPEATED_SHARE, SHORTEST_REPEAT, WINDOW, Copies
from marlow.genes.curation.prefixes import prefixed
from marlow.homology.profiles import Profile, ProfileHit, read_profiles, search_profiles

PROFILES = Path(__file__).parents[1] / "configs" / "profiles" / "transposons.hmm.gz"
#: Domains that hosts' own genes have too, often as the gift of a transposon. In a gene of one
#: copy they prove nothing, alone or together.
ALSO_IN_HOSTS = frozenset().union(
    ("RVT_1", "RVT_3", "Exo_endo_phos_2"),  # Telomerase, maturases, RNase H and other nucleases
    ("RVP", "RVP_2", "gag-asp_proteas"),  # Ddi1
    ("Retrotrans_gag", "Ty3_capsid", "TLV_coat", "Transposase_22"),  # PEG10, syncytins, L1TD1
    ("rve", "Integrase_H2C2", "zf-H2C2"),  # GIN1
    ("DUF4283", "zf-CCHC_4", "zf-RVT", "PMD", "Transposase_24"),  # Families of plant genes
    ("MULE", "DBD_Tnp_Mut", "Transposase_mut"),  # FAR1, MUSTANG
    ("Dimer_Tnp_hAT", "DUF659", "DUF4413", "DBD_Tnp_Hermes"),  # ZBED, DAYSLEEPER
    ("DDE_1", "HTH_Tnp_Tc5", "DDE_3", "HTH_Tnp_Tc3_2", "DUF4817"),  # CENP-B, SETMAR
    ("DDE_Tnp_4", "HTH_Tnp_4", "Plant_tran"),  # HARBI1, ALP1
    ("DDE_Tnp_1_7", "Tnp_zf-ribbon_2", "Tnp_P_element"),  # PGBD, THAP9
)
#: But no host's reverse transcriptase comes with these.
_POLYMERASE, _PARTNERS = "RVT_1", frozenset({"rve", "Integrase_H2C2", "zf-RVT", "Exo_endo_phos_2"})
#: If the exons with a domain hold less of its CDS, a host's gene may have run into a transposon.
EXON_SHARE = 0.4
#: Two genes are of one element if this share of the stretch between their far ends is repeated.
_ONE_ELEMENT = 0.8
#: A gene is repeated if it has so many copies in each haplotype. Many a host gene has two.
FEW = 3
#: A gene without a domain, such as many a gag, belongs to a transposon gene this near if one
#: repeat holds it and reaches that gene.
NEAR = 2000
#: A gene is a transposon's if copies of known ones hold this share of its CDS.
IN_COPIES = 0.5


class TransposonGenes(NamedTuple):
    """Genes, by their IDs."""

    #: Those of transposons, with the domains that each has.
    genes: dict[str, list[str]]
    #: The others that have such a domain.
    suspects: list[str]


@cache
def transposon_profiles() -> list[Profile]:
    """Pfam's domains of transposons."""
    return list(read_profiles(PROFILES))


def transposon_genes(
    genes: Annotation,
    genome: Mapping[str, bytes],
    copies: Copies,
    threads: int | None = None,
    repeats: Repeats | None = None,
) -> TransposonGenes:
    """Those of the genes on these sequences that are a transposon's."""
    own = [gene for gene in genes.coding() if gene.seqid in genome]
    proteins = main_proteins(Annotation(own, genetic_code=genes.genetic_code), genome)
    hits: dict[str, list[ProfileHit]] = {}
    for hit in search_profiles(transposon_profiles(), proteins, threads=threads):
        hits.setdefault(hit.protein, []).append(hit)

    def bases(gene: Gene) -> bytes:
        return coding_sequence(genome[gene.seqid], gene.strand, gene.main)

    # The subgenomes of an old polyploid are alike only in their genes.
    of_genes = copies.ploidy(b"".join(bases(gene) for gene in own if gene.id not in hits))
    found = {}
    for gene in (gene for gene in own if gene.id in hits):
        start = max(gene.span[0] - WINDOW // 2, 0)
        ploidy = max(copies.ploidy(genome[gene.seqid][start : start + WINDOW]), of_genes)
        is_repeated = copies.share(bases(gene), FEW, ploidy) >= REPEATED_SHARE
        if is_repeated or _is_decisive(gene, hits[gene.id]):
            found[gene.id] = ploidy
    moved = _companions(own, found, genome, copies).union(found, _in_copies(own, repeats))
    domains = {name: sorted({hit.profile for hit in some}) for name, some in hits.items()}
    return TransposonGenes(
        {gene.id: domains.get(gene.id, []) for gene in own if gene.id in moved},
        sorted(hits.keys() - moved),
    )


def _in_copies(genes: Sequence[Gene], repeats: Repeats | None) -> Iterator[str]:
    """The genes that lie mostly in the copies of families whose superfamily is known."""
    covers = repeats.covers(lambda each: has_superfamily(each.kind)) if repeats else {}
    for gene in (gene for gene in genes if gene.seqid in covers):
        exons = Intervals(*np.array(gene.main.cds).T)
        if covers[gene.seqid].bases_in(exons).sum() > IN_COPIES * gene.main.coding_bases:
            yield gene.id


def _is_decisive(gene: Gene, hits: Sequence[ProfileHit]) -> bool:
    """Whether the domains alone say that the gene is a transposon's."""
    domains = {hit.profile for hit in hits}
    if domains <= ALSO_IN_HOSTS and not (_POLYMERASE in domains and domains & _PARTNERS):
        return False
    lengths = np.diff(gene.main.cds).ravel()[:: -1 if gene.strand == "-" else 1]
    ends = np.cumsum(lengths)
    touched = [(3 * hit.start < ends) & (ends - lengths < 3 * hit.end) for hit in hits]
    return bool(lengths @ np.any(touched, axis=0) >= EXON_SHARE * ends[-1])


def _companions(
    genes: Sequence[Gene], found: Mapping[str, int], genome: Mapping[str, bytes], copies: Copies
) -> set[str]:
    """The other genes of the same elements. `found` has the ploidy at each transposon gene."""
    genes, companions = sorted(genes, key=lambda gene: (gene.seqid, gene.span)), set()
    for n, gene in ((n, gene) for n, gene in enumerate(genes) if gene.id in found):
        (start, end), letters = gene.span, genome[gene.seqid]
        last = bisect(genes, (gene.seqid, end + NEAR), key=lambda x: (x.seqid, x.span[0]))
        near = (each for each in genes[max(n - 1, 0) : last] if each.seqid == gene.seqid)
        for other in (each for each in near if each.span[1] >= start - NEAR):
            # From its far end to a little way into the transposon's gene.
            left = min(other.span[0], max(end - SHORTEST_REPEAT, 0))
            right = max(other.span[1], start + SHORTEST_REPEAT)
            stretches = copies.repeats(letters[left:right], FEW, found[gene.id])
            if np.diff(stretches).sum() >= _ONE_ELEMENT * (right - left):
                companions.add(other.id)
    return companions


def as_transposon(gene: Gene, domains: Sequence[str]) -> Gene:
    """The gene under a name that no host gene will take, with the domains that gave it away."""
    [gene] = prefixed([gene], "te")
    attributes = {**gene.attributes, "domains": domains}
    return replace(gene, biotype="transposable_element", attributes=attributes)
