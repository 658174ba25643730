"""The report's first screen: what was checked, and what to do where something looks wrong."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from marlow.data.annotation import Annotation, Gene
from marlow.evidence.assembly_errors import kb_between, polishing_advice
from marlow.evidence.verdicts import Vetting
from marlow.formats.sequence_names import some_names

#: Mammals have 7 to 10 genes in a Mb. The largest plant genomes have fewer, and get a false alarm.
FEWEST_PER_MB = 2
#: Mean probabilities. Under the first, about half of the genes or more are wrong. Short pieces of
#: broken genes can be sure as wholes, but a sound run's exons have about 0.9.
LEAST_WHOLE, LEAST_EXON = 0.6, 0.8
#: Shares of the genes. Of a host's own, about 2% at most have a transposon's domain or a mask.
MOST_PARTIAL, MOST_ONE_EXON, MOST_TRANSPOSONS = 0.25, 0.55, 0.05
#: Genomes that have lost their introns are denser than this, in the share that codes.
COMPACT = 0.35
#: In percent of a lineage's genes.
LEAST_COMPLETE = 80
#: Of a source's genes.
LEAST_CARRIED = 0.5
FRAMESHIFTS = "Frameshifts"
_EVIDENCE = {
    "transcripts": "transcripts (--transcripts)",
    "proteins": "a relative's proteins (--proteins)",
}


@dataclass(frozen=True)
class Finding:
    topic: str
    fact: str
    #: Empty if there is no problem.
    advice: str = ""


def findings(
    annotation: Annotation,
    genome: Mapping[str, bytes],
    foreign: Mapping[str, str],
    vetting: Vetting | None = None,
    completeness: float | None = None,
    given: Collection[str] = (),
) -> list[Finding]:
    """`foreign` says what the sequences are that are not nuclear. `completeness` is in percent.

    The genome's repeats are in lower case. What was `given`, a kind of evidence or a
    "mask", is not advised.
    """
    wanted = " or ".join(text for kind, text in _EVIDENCE.items() if kind not in given)
    remedy = f"Add {wanted}." if wanted else "Use only the surer genes (--min-probability)."
    genes = [gene for gene in annotation.coding() if gene.seqid not in foreign]
    nuclear = {name: each for name, each in genome.items() if name not in foreign}
    code = annotation.genetic_code
    name = "the standard code" if code == 1 else f"NCBI's table {code}, not the standard code"
    found = [*_foreign(foreign), Finding("Genetic code", f"The nuclear genes are read in {name}.")]
    found += _two_mitochondria(annotation.coding(), foreign)
    if misfits := [gene.id for gene in annotation if gene.misfit]:
        advice = "Check that they are of this version of the assembly."
        found.append(Finding("Kept genes", f"Do not translate: {some_names(misfits)}.", advice))
    masking = remedy if "mask" in given else "Give a curated library with --repeat-library."
    found += _genes([gene for gene in genes if not gene.misfit], nuclear, remedy, masking)
    found += _evidence(vetting) if vetting else ()
    if completeness is not None:
        advice = "Check that the lineage suits the species and the assembly is whole."
        advice += f" {remedy}" * bool(wanted)
        fact = f"{completeness:.1f}% of the lineage's genes are complete."
        found.append(Finding("Completeness", fact, advice * (completeness < LEAST_COMPLETE)))
    return found


def lifting_findings(placed: Sequence[bool], indel_rate: float) -> Iterator[Finding]:
    """`placed` says of each source gene whether it was found."""
    advice = "Check that the source is a near relative, and that the assembly is whole."
    fact = f"{fmean(placed):.0%} of the source's genes were found."
    yield Finding("Carried over", fact, advice * (fmean(placed) < LEAST_CARRIED))
    if indel_rate:
        yield Finding(FRAMESHIFTS, *polishing_advice(indel_rate, carried=True))


def roughness_findings(least_rate: float, given: Collection[str]) -> Iterator[Finding]:
    """Of the indels that only the network has seen, so that no gene was allowed to cross one."""
    if least_rate:
        apart = kb_between(least_rate)
        fact = f"The assembly seems to have at least one frameshift in {apart} kb of its genes."
        advice = "Genes with one are cut, or get a false intron. Polish the assembly"
        advice += f", or add {_EVIDENCE['proteins']}." if "proteins" not in given else "."
        yield Finding(FRAMESHIFTS, fact, advice)


def _foreign(foreign: Mapping[str, str]) -> Iterator[Finding]:
    for origin in sorted(set(foreign.values())):
        names = some_names([name for name in foreign if foreign[name] == origin])
        fact = f"Not nuclear ({origin}): {names}."
        if origin == "bacterium":
            yield Finding(
                "Contamination", fact, "No genes were sought there. Remove it from the assembly."
            )
        else:
            yield Finding("Organelle", fact)
    if "bacterium" not in foreign.values():
        yield Finding("Contamination", "No sequence looks bacterial.")


def _two_mitochondria(genes: Sequence[Gene], foreign: Mapping[str, str]) -> Iterator[Finding]:
    codes = {g.seqid: g.genetic_code for g in genes if foreign.get(g.seqid) == "mitochondrion"}
    if len(tables := sorted(set(filter(None, codes.values())))) > 1:
        groups = (f"{some_names([x for x in codes if codes[x] == n])} in {n}" for n in tables)
        fact = f"Mitochondria are read in different genetic codes: {'; '.join(groups)}."
        yield Finding("Contamination", fact, "Remove those of other species from the assembly.")


def _genes(
    genes: Sequence[Gene], genome: Mapping[str, bytes], remedy: str, masking: str
) -> Iterator[Finding]:
    if not (bases := sum(len(each) - each.count(b"N") for each in genome.values())):
        return
    doubt = f"Check the genetic code (--genetic-code), and that the assembly is polished. {remedy}"
    density = 1e6 * len(genes) / bases
    yield Finding("Genes", f"{density:.0f} in a Mb.", doubt * (density < FEWEST_PER_MB))
    if not genes:
        return
    mains = [gene.main for gene in genes]
    if chances := [each.probability for each in mains if each.probability is not None]:
        fact = f"By the model's own estimate, {fmean(chances):.0%} are right in every exon."
        yield Finding("Whole genes", fact, remedy * (fmean(chances) < LEAST_WHOLE))
    if chances := [chance for each in mains for chance in each.exon_probabilities]:
        fact = f"An exon's mean probability is {fmean(chances):.2f}."
        yield Finding("Confidence", fact, doubt * (fmean(chances) < LEAST_EXON))

    def share(topic: str, holds: list[bool], of_what: str, most: float, advice: str) -> Finding:
        """Among few genes, a share must pass the `most` by more than its standard error."""
        is_many = fmean(holds) > most + (most * (1 - most) / len(holds)) ** 0.5
        return Finding(topic, f"{fmean(holds):.0%}{of_what}.", advice * is_many)

    suspects = [_is_like_transposon(gene, genome[gene.seqid]) for gene in genes]
    of_what = " of the genes have a transposon's domain, or lie in repeats"
    advice = f"Many may not be the host's. {masking}"
    yield share("Transposons", suspects, of_what, MOST_TRANSPOSONS, advice)
    coding = sum(each.coding_bases for each in mains) / bases
    advice = f"So many in so sparse a genome are mostly transposons or broken genes. {masking}"
    single = [not each.introns for each in mains]
    of_what = f", in a genome of which {coding:.0%} codes"
    yield share("Genes of one exon", single, of_what, MOST_ONE_EXON, advice * (coding < COMPACT))
    advice = "The contigs are short for these genes. Scaffold the assembly first."
    partial = [each.partial5 or each.partial3 for each in mains]
    yield share("Partial genes", partial, "", MOST_PARTIAL, advice)


def _is_like_transposon(gene: Gene, letters: bytes) -> bool:
    bases = b"".join(letters[start:end] for start, end in gene.main.cds)
    is_masked = 2 * len(bases.translate(None, b"acgt")) < len(bases)
    return is_masked or "transposon-domain" in gene.attributes.get("flags", ())


def _evidence(vetting: Vetting) -> Iterator[Finding]:
    if vetting.indel_rate:
        yield Finding(FRAMESHIFTS, *polishing_advice(vetting.indel_rate))
    for source, covered, confirmed, _, trust, remark, *_ in vetting.verdicts:
        name, reach = Path(source).name, max(covered, np.nan_to_num(confirmed))
        if not trust:
            yield Finding("Evidence unused", f"{name} was left out:", f"{remark}.")
        elif reach < 0.05:
            advice = "Check that it is of this species or a near one, or give more of it."
            yield Finding(
                "Evidence unused", f"{name} reaches {reach:.0%} of the genes' parts.", advice
            )
        else:
            parts = "coding bases" if reach == covered else "introns"
            yield Finding("Evidence", f"{name} supports {reach:.0%} of the sure genes' {parts}.")
