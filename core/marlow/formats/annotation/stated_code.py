"""The genetic code to train with, as an annotation states it."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from marlow.data.annotation import Annotation, Gene
from marlow.formats.annotation.misfits import MISFIT, mostly_misfit
from marlow.formats.annotation.reading import name_of, read_stated, require_genes
from marlow.formats.annotation.settling import settled_genes
from marlow.formats.annotation.stated_cds import StatedCds
from marlow.formats.files import FilePath

#: NCBI's other codes are those of organelles and prokaryotes.
_NUCLEAR_CODES = {1, 6, 10, 12, 15, 26, 29, 30}
#: With fewer nuclear genes, the genome is taken for an organelle's or a prokaryote's.
_FEWEST_NUCLEAR = 10

log = logging.getLogger(__name__)


def read_training_genes(
    annotation: FilePath | Annotation, genome: Mapping[str, bytes], table: int, *, forced: bool
) -> tuple[list[Gene], int]:
    """An annotation's genes and the code to train with. Genes of another code have a flaw.

    `table` is for the genes that state none. If `forced`, it is the code to train with.
    """
    path, stated = name_of(annotation, "the annotation"), read_stated(annotation, genome, table)
    require_genes(stated, path)
    usual = _usual_code([cds for cds in stated if cds.seqid in genome and not cds.pseudo], table)
    if not forced and usual != table:
        log.info("%s: most genes state genetic code %d, so the model has it", path, usual)
        table = usual
    # A forced code that no gene states corrects the file. One that some state picks those.
    corrects = all(cds.table != table for cds in stated)
    for cds in stated:
        if corrects and cds.table == usual:
            cds.table = table
    genes = [
        gene if gene.genetic_code in (None, table) else replace(gene, flaw="another genetic code")
        for gene in settled_genes(stated, path, genome, table)
    ]
    # Where most genes are off their places, what lies between the others is not intergenic.
    off = {seqid for seqid, own in groupby(genes, lambda gene: gene.seqid) if mostly_misfit(own)}
    return [replace(gene, flaw=MISFIT) if gene.seqid in off else gene for gene in genes], table


def _usual_code(stated: list[StatedCds], unstated: int) -> int:
    nuclear = [cds for cds in stated if cds.table is None or cds.table in _NUCLEAR_CODES]
    voters = nuclear if len(nuclear) >= _FEWEST_NUCLEAR else stated
    votes = Counter(cds.table or unstated for cds in voters)
    return max(sorted(votes), key=votes.__getitem__, default=unstated)
