"""The steps that add to the report."""

from dataclasses import replace

from pydantic import Field

from marlow.evaluation.accuracy import evaluate
from marlow.evaluation.evaluator import Results
from marlow.formats.annotation.gff3_merging import beside
from marlow.formats.annotation.reading import read_stated, require_genes
from marlow.genes.lifting.carrying import indel_rate
from marlow.genes.prediction.roughness import least_indel_rate
from marlow.pipeline.options import InputFile, Several
from marlow.pipeline.step import Run, Step
from marlow.report.atlas import Atlas
from marlow.report.findings import findings, lifting_findings, roughness_findings
from marlow.report.gene_summary import summarise
from marlow.report.locus_choice import choose_loci, parse_locus
from marlow.report.locus_drawing import draw_locus
from marlow.rna.scan.classes import as_its_class
from marlow_plugins.evaluators.transcript_agreement import TranscriptAgreement
from marlow_plugins.steps.common import vetted_marks


class Summary(Step):
    """Report the genes' counts, lengths, splice motifs, confidence and support."""

    name = "summary"
    needs = ("genome", "marks", "genes")
    uses = ("vetting",)

    def apply(self, run: Run, result: None) -> None:
        marks = vetted_marks(run)
        genes = run.genes.coding()
        run.sections.update(summarise(genes, run.genome.sequences, marks, run.genome.foreign))
        if genes and "transcripts" in marks.kinds:
            verdict = TranscriptAgreement().evaluate(Results(None, genes, marks.marks))
            if verdict and (own := run.sections.get("Evidence support")):
                metrics, tables = own.metrics | verdict.metrics, [*own.tables, *verdict.tables]
                run.sections["Evidence support"] = replace(own, metrics=metrics, tables=tables)


class Draw(Step):
    """Let the report search and draw every gene, and show the loci in `draw` or telling ones."""

    name = "draw"
    needs = ("genome", "marks", "genes")
    uses = (
        *("written genes", "gene flags", "kept rnas", "tagged pseudogenes", "rnas", "lnc rnas"),
        *("rna loci", "repeats", "vetting", "kept files", "earlier file", "id prefix"),
    )
    gives = ("atlas",)

    draw: Several[str] = Field(default=[])

    def check(self, run: Run) -> object:
        any_id = any(name in run for name in ("kept files", "earlier file", "id prefix"))
        return [parse_locus(text, run.genome.sequences, any_id=any_id) for text in self.draw]

    def apply(self, run: Run, result: None) -> None:
        genes, genome = run.genes.coding(), run.genome.sequences
        loci, run.facts["not_drawn"] = choose_loci(run.checked, genes, genome)
        kept = run.get("kept rnas", [])
        shown = [*run.get("written genes", genes), *kept, *run.get("tagged pseudogenes", ())]
        shown += beside([*run.get("rnas", ()), *run.get("lnc rnas", ())], kept)
        screened = (as_its_class(each).gene for each in run.get("rna loci", ()))
        shown += (each for each in screened if "known_gene" not in each.attributes)
        marks, repeats = vetted_marks(run), run.get("repeats")
        run.facts["loci"] = [draw_locus(each, shown, genome, marks, repeats) for each in loci]
        run["atlas"] = Atlas(shown, genome, marks, repeats, run.get("gene flags", {}))


class Verdicts(Step):
    """Say in the report whether the annotation looks sound, and if not what to do."""

    name = "verdicts"
    needs = ("genome", "genes")
    uses = ("evidence", "vetting", "completeness", "placements", "outcomes", "seen frameshifts")

    def apply(self, run: Run, result: None) -> None:
        vetting, completeness = run.get("vetting"), run.get("completeness")
        given: list[str] = [*run.evidence.kinds] if "evidence" in run else []
        if run.genome.searched.cased and not all(map(bytes.isupper, run.genome.sequences.values())):
            given.append("mask")
        run.facts["findings"] = findings(
            run.genes, run.genome.searched, run.genome.foreign, vetting, completeness, given
        )
        # Proteins measure the errors best, then carried genes, then the network.
        rate = vetting.indel_rate if vetting else 0
        if outcomes := run.get("outcomes"):
            placed = [each.fate != "lost" for each in outcomes if each.fate != "copy"]
            carried = 0 if rate else indel_rate(run["placements"])
            run.facts["findings"] += lifting_findings(placed, carried)
            rate = rate or carried
        if not rate and "seen frameshifts" in run:
            nuclear = [g for g in run.genes.coding() if g.seqid not in run.genome.foreign]
            shifts, bases = run["seen frameshifts"]
            least = least_indel_rate(shifts, bases, nuclear)
            run.facts["findings"] += roughness_findings(least, given)


class Evaluate(Step):
    """Report the genes' accuracy against the known genes in `reference`."""

    name = "evaluate"
    needs = ("genome", "written genes")

    reference: InputFile | None = None

    def is_idle(self, run: Run) -> bool:
        return not self.reference

    def check(self, run: Run) -> None:
        if known := self.reference:
            require_genes(read_stated(known, run.genome.sequences, 1), known)

    def apply(self, run: Run, result: None) -> None:
        verdicts = evaluate(
            self.reference,
            run["written genes"],
            genome=run.genome.sequences,
            genetic_code=run["written genes"].genetic_code,
            allow_empty=True,
        )
        run.sections.update({f"Accuracy: {name}": each for name, each in verdicts.items()})
        run.facts["judged"] = True
