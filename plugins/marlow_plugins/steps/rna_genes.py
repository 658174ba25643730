"""The step that finds RNA genes of known families."""

import logging
from collections import Counter
from dataclasses import replace

from pydantic import Field

from marlow.data.annotation import Annotation, Gene
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.formats.annotation.gff3_merging import ELEMENTS, beside
from marlow.genes.curation.naming import rnas_with_lasting_ids
from marlow.genes.curation.prefixes import prefixed
from marlow.genes.lifting.source import is_carried
from marlow.pipeline.options import InputFile, Several
from marlow.pipeline.step import Run, Step
from marlow.rna.homology.families import read_families
from marlow.rna.homology.genes import find_rna_genes, on_rrnas

#: The genetic codes of organelles of which nothing states one.
_CODES = {"mitochondrion": 4, "plastid": 11}

log = logging.getLogger("marlow")


class RnaGenes(Step):
    """Find tRNAs, rRNAs and other known RNAs, and drop the coding genes that lie on an rRNA."""

    name = "rna-genes"
    needs = ("genome", "genes")
    uses = ("earlier", "earlier prefix", "id prefix", "lifted others")
    gives = ("genes", "rnas")

    #: More covariance models.
    rfam: Several[InputFile] = Field(default=[])

    def check(self, run: Run) -> object:
        return read_families(self.rfam)

    def compute(self, run: Run) -> list[Gene]:
        assembly, codes = run.genome, _organelle_codes(run)
        genome = assembly.sequences
        own = {k: v for k, v in genome.items() if k in codes or k not in assembly.foreign}
        table, threads = run.genes.genetic_code, run.threads
        circles = {*assembly.circles} | {
            gene.seqid for gene in run.genes if gene.extent[1] > len(genome[gene.seqid])
        }
        return find_rna_genes(own, run.checked, table, codes, threads, circles, assembly.novel)

    def apply(self, run: Run, result: list[Gene]) -> None:
        result = prefixed(result, run.get("id prefix"))
        if earlier := run.get("earlier"):
            prefix = run.get("earlier prefix")
            result = rnas_with_lasting_ids(result, run.genes, earlier, prefix)
        run["rnas"] = Annotation(result, run.genes.lengths)
        if run.genome.novel is not None:  # Most were carried over, from the leader's search.
            carried = [x for x in run.get("lifted others", ()) if "family" in x.main.attributes]
            result = [*carried, *beside(result, carried)]
        # An organelle's genes are found by homology, and an rRNA's intron may hold one.
        nuclear = [rna for rna in result if rna.seqid not in run.genome.foreign]
        false = on_rrnas([gene for gene in run.genes if not is_carried(gene)], nuclear)
        run.genes = replace(run.genes, genes=[gene for gene in run.genes if gene.id not in false])
        run.sections["RNA genes"] = _section(result, nuclear, len(false))
        log.info("Found %d RNA genes", sum(rna.biotype not in ELEMENTS for rna in result))


def _organelle_codes(run: Run) -> dict[str, int]:
    """That of each one's genes, or of its header, or of its kind's other genes."""
    kinds = run.genome.organelles
    own = {g.seqid: g.genetic_code for g in run.genes if g.seqid in kinds and g.genetic_code}
    usual = _CODES | {kinds[name]: table for name, table in own.items()}
    stated = {
        name: x.code_of(kinds[name], True)
        for name, x in run.genome.headers.items()
        if name in kinds
    }
    return {name: own.get(name) or stated.get(name) or usual[kind] for name, kind in kinds.items()}


def _section(rnas: list[Gene], nuclear: list[Gene], removed: int) -> Evaluation:
    def count(genes: list[Gene]) -> Counter[tuple[str, str]]:
        pairs = ((gene.type_of(each := gene.main), each.attributes) for gene in genes)
        return Counter((kind, "" if "tRNA" in kind else tags["product"][0]) for kind, tags in pairs)

    every, inside = count(rnas), count(nuclear)
    rows: list[list[str | int | float]] = [
        [*key, inside[key], total - inside[key]] for key, total in sorted(every.items())
    ]
    tables = [Table("Families", ["Type", "Product", "Nuclear", "In organelles"], rows)]
    names = [gene.attributes["Name"][0].split("-") for gene in nuclear if gene.biotype == "tRNA"]
    anticodons = Counter((residue, anticodon) for _, residue, *rest in names for anticodon in rest)
    residues = sorted({residue for residue, _ in anticodons})
    rows = [
        [residue, sum(own.values()), ", ".join(f"{key} {own[key]}" for key in sorted(own))]
        for residue in residues
        if (own := {key: n for (of, key), n in anticodons.items() if of == residue})
    ]
    tables.append(Table("Nuclear tRNAs", ["Amino acid", "Genes", "Anticodons"], rows))
    types = Counter(gene.biotype for gene in rnas)
    metrics = {
        "rna_genes": len(rnas) - sum(types[kind] for kind in ("pseudogene", *ELEMENTS)),
        **{f"{kind.lower()}s": types[kind] for kind in ("tRNA", "rRNA", "snRNA", "snoRNA")},
        "rna_pseudogenes": types["pseudogene"],
        "amino_acids": len({*residues} - {"Sec", "Xxx"}),
        "genes_on_rrnas": removed,
    }
    summary = f"Found by Rfam's models. Coding genes dropped for lying on an rRNA: {removed}."
    summary = summary if rnas else "Rfam's models found none."
    return Evaluation(dict(metrics), [table for table in tables if table.rows], summary=summary)
