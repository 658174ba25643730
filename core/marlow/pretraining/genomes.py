"""Reading a plan's genomes, split into what is trained on and what is held out."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, joined
from marlow.errors import file_error, unknown_name
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.annotation.regions import read_regions
from marlow.formats.files import fingerprint, write_bytes
from marlow.formats.genomes import genome_entries
from marlow.formats.sequence_names import require_shared_names
from marlow.genes.assembly.preparation import Assembly
from marlow.pretraining.labels import Span, by_sequence, has_utrs, label, with_main_isoform
from marlow.pretraining.plan import AnnotatedGenome


@dataclass(frozen=True)
class Genome:
    """An entry of the plan, read."""

    entry: AnnotatedGenome
    sequences: dict[str, bytes]
    #: Each has its main isoform first.
    genes: list[Gene]
    training: list[Span]
    validation: list[Span]
    unannotated: list[Span]

    def labelled(self, spans: list[Span]) -> Iterator[NDArray[np.uint8]]:
        """As `Labelled.packed` gives them."""
        genes, utrs = by_sequence(self.genes), has_utrs(self.genes)
        unannotated = by_sequence(self.unannotated)
        for seqid, some in by_sequence(spans).items():
            whole = label(
                self.sequences[seqid],
                genes.get(seqid, []),
                utrs=utrs,
                flank=self.entry.flank,
                unannotated=[each[1:] for each in unannotated.get(seqid, [])],
            ).packed()
            yield from (whole[start:end] for _, start, end in some)


def read_genome(entry: AnnotatedGenome) -> Genome:
    """A sequence without genes is not trained on, as most likely nobody annotated it; nor is an
    organelle or a contaminant."""
    assembly = Assembly.of(genome_entries(entry.sequence))
    sequences, nuclear = assembly.sequences, assembly.nuclear.keys()
    coding = read_annotation(entry.annotation, sequences, entry.genetic_code).coding()
    trusted = [g for g in coding if not any(entry.doubted in x for x in g.attributes.values())]
    if entry.doubted is not None and len(trusted) == len(coding):
        cause = f"no coding gene has an attribute of the value '{entry.doubted}', as `doubted` says"
        raise file_error(entry.annotation, None, cause)
    genes = [
        with_main_isoform(_under(entry.genetic_code, gene))
        for gene in trusted
        if gene.seqid in nuclear
    ]
    validation = []
    for seqid, start, end in entry.validation:
        if seqid not in sequences:
            raise file_error(entry.sequence, None, unknown_name("sequence", seqid, sequences))
        if start >= (length := len(sequences[seqid])):
            raise file_error(entry.sequence, None, f"{seqid} has only {length:,} bases")
        validation.append(Span(seqid, start, min(end or length, length)))
    validation = [
        Span(seqid, *span)
        for seqid, own in by_sequence(validation).items()
        for span in joined(each[1:] for each in own)
    ]
    training = []
    for seqid in by_sequence(genes):
        reached, length = 0, len(sequences[seqid])
        held = sorted(each[1:] for each in validation if each.seqid == seqid)
        for start, end in [*held, (length, length)]:
            if reached < start:
                training.append(Span(seqid, reached, start))
            reached = max(reached, end)
    if not training:
        raise file_error(entry.annotation, None, "has no coding gene on a sequence to train on")
    regions = read_regions(entry.unannotated) if entry.unannotated else []
    unannotated = [Span(*region[:3]) for region in regions]
    require_shared_names(str(entry.unannotated), by_sequence(unannotated), "the genome", sequences)
    return Genome(entry, sequences, genes, training, validation, unannotated)


def _under(table: int, gene: Gene) -> Gene:
    """An organelle's gene is no example of a nuclear one."""
    return gene if gene.genetic_code in (None, table) else replace(gene, flaw="another code")


class Stored(NamedTuple):
    """A genome's labelled sequences end to end, on disk, so that memory does not limit them."""

    entry: AnnotatedGenome
    training: NDArray[np.uint8]
    validation: NDArray[np.uint8]


def key_of(entry: AnnotatedGenome) -> str:
    """All that its labels depend on, wherever its files lie."""
    contents = [fingerprint(path) for path in entry.files]
    options = entry.genetic_code, entry.validation, entry.flank, entry.doubted
    return hashlib.sha256(repr((contents, options)).encode()).hexdigest()[:24]


def stored(entry: AnnotatedGenome, stem: Path) -> Stored:
    """Labelled once, into files whose names start with `stem`."""
    paths = stem.with_suffix(".training"), stem.with_suffix(".validation")
    if not all(path.exists() for path in paths):
        genome = read_genome(entry)
        for path, spans in zip(paths, (genome.training, genome.validation), strict=True):
            with write_bytes(path) as stream:
                stream.writelines(each.tobytes() for each in genome.labelled(spans))
    return Stored(entry, *map(_mapped, paths))


def _mapped(path: Path) -> NDArray[np.uint8]:
    if (size := path.stat().st_size) % 3:
        raise file_error(path, None, "is damaged: delete it")
    values = np.memmap(path, mode="r") if size else np.zeros(0, np.uint8)
    return values.view(np.ndarray).reshape(-1, 3)
