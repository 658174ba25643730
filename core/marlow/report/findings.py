"""The report's first screen: what was checked, and what to do where something looks wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from marlow.data.annotation import Annotation, Gene
from marlow.evidence.verdicts import Vetting
from marlow.formats.sequence_names import some_names

#: Mammals have 7 to 10 genes in a Mb. The largest plant genomes have fewer, and get a false alarm.
FEWEST_PER_MB = 2
#: Shares of the genes, and a mean probability, past which there is a problem.
MOST_PARTIAL, MOST_ONE_EXON, LEAST_PROBABILITY = 0.25, 0.55, 0.5
#: Genomes that have lost their introns are denser than this, in the share that codes.
COMPACT = 0.35
#: In percent of a lineage's genes.
LEAST_COMPLETE = 80
#: Shares of the genes mean little in fewer.
_FEWEST_TO_JUDGE = 20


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
) -> list[Finding]:
    """`foreign` says what the sequences are that are not nuclear. `completeness` is in percent."""
    genes = [gene for gene in annotation.coding() if gene.seqid not in foreign]
    bases = sum(
        len(each) - each.count(b"N") for name, each in genome.items() if name not in foreign
    )
    found = [*_foreign(foreign), *_genes(genes, bases, annotation.genetic_code)]
    found += _evidence(vetting) if vetting else ()
    if completeness is not None:
        advice = "Check that the lineage suits the species and the assembly is whole; add proteins."
        fact = f"{completeness:.1f}% of the lineage's genes are complete."
        found.append(Finding("Completeness", fact, advice * (completeness < LEAST_COMPLETE)))
    return found


def _foreign(foreign: Mapping[str, str]) -> Iterator[Finding]:
    for origin in sorted(set(foreign.values())):
        names = some_names([name for name in foreign if foreign[name] == origin])
        fact = f"Not nuclear ({origin}): {names}."
        if origin == "bacterium":
            yield Finding("Contamination", fact, "It got no genes. Remove it from the assembly.")
        else:
            yield Finding("Organelle", fact)
    if "bacterium" not in foreign.values():
        yield Finding("Contamination", "No sequence looks bacterial.")


def _genes(genes: Sequence[Gene], bases: int, code: int) -> Iterator[Finding]:
    doubt = "Check the genetic code (--genetic-code), and add transcripts or proteins."
    name = "the standard code" if code == 1 else f"NCBI's table {code}, not the standard code"
    yield Finding("Genetic code", f"The nuclear genes are read in {name}.")
    if not bases:
        return
    density = 1e6 * len(genes) / bases
    yield Finding("Genes", f"{density:.0f} in a Mb.", doubt * (density < FEWEST_PER_MB))
    if len(genes) < _FEWEST_TO_JUDGE:
        return
    mains = [gene.transcripts[0] for gene in genes]
    coding = sum(each.coding_bases for each in mains) / bases
    single = float(np.mean([len(each.cds) == 1 for each in mains]))
    advice = (
        "So many in so sparse a genome are mostly transposons or broken genes. "
        "Soft-mask the assembly with a repeat library, and add transcripts."
    )
    many = single > MOST_ONE_EXON and coding < COMPACT
    fact = f"{single:.0%}, in a genome of which {coding:.0%} codes."
    yield Finding("Genes of one exon", fact, advice * many)
    partial = float(np.mean([each.partial5 or each.partial3 for each in mains]))
    advice = "The contigs are short for these genes. Scaffold the assembly first."
    yield Finding("Partial genes", f"{partial:.0%}.", advice * (partial > MOST_PARTIAL))
    if chances := [chance for each in mains for chance in each.exon_probabilities]:
        sure = float(np.mean(chances))
        fact = f"An exon's mean probability is {sure:.2f}."
        yield Finding("Confidence", fact, doubt * (sure < LEAST_PROBABILITY))
    # Genes of many exons can each have a wrong one, though most exons are right.
    if chances := [each.probability for each in mains if each.probability is not None]:
        whole = float(np.mean(chances))
        fact = f"By the model's own estimate, {whole:.0%} are right in every exon."
        advice = "Add transcripts (--transcripts) or a relative's proteins (--proteins)."
        yield Finding("Whole genes", fact, advice * (whole < LEAST_PROBABILITY))


def _evidence(vetting: Vetting) -> Iterator[Finding]:
    for source, covered, confirmed, _, trust, remark in vetting.verdicts:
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
