"""The steps that find and mask repeats, and that set the genes of transposons apart."""

import logging
from dataclasses import replace
from functools import partial, reduce

from pydantic import Field

from marlow.data.annotation import Annotation, Gene, length_of
from marlow.data.repeats import SIMPLE, Family, LtrElement, Repeats
from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Evaluation
from marlow.formats.fasta import fasta_blocks
from marlow.formats.files import write_text
from marlow.formats.repeats.ages import RATE
from marlow.formats.repeats.library import read_library, write_library
from marlow.formats.repeats.reading import read_repeats
from marlow.formats.repeats.writing import repeat_rows, write_out
from marlow.genes.assembly.copies import Copies
from marlow.genes.lifting.source import is_carried
from marlow.pipeline.options import GeneticCodeOption, InputFile, Several
from marlow.pipeline.step import Run, Step
from marlow.pretraining.step import PRETRAINED
from marlow.repeats.finding import find_repeats, spans_of, together
from marlow.repeats.masking import mask_of, model_for, soft_masked
from marlow.repeats.transposons import as_transposon, transposon_genes, transposon_profiles
from marlow.report.repeats import repeat_section
from marlow_plugins.steps.genes import GENES

LIBRARY, PLACES, TRANSPOSONS, MASKED = "repeats.fa", "repeats.out", "transposons.gff3", "masked.fa"

log = logging.getLogger("marlow")


class MaskRepeats(Step):
    """Find the repeats, and soft-mask them for gene finding, besides any that are masked."""

    name = "mask-repeats"
    needs = ("genome",)
    uses = ("final model", "initial model", PRETRAINED)
    gives = ("genome", "repeats")

    genetic_code: GeneticCodeOption | None = None
    #: Families to search for, as FASTA.
    repeat_library: Several[InputFile] = Field(default=[])
    #: Repeats that are placed already.
    repeats: Several[InputFile] = Field(default=[])
    #: Whether to build a library from the genome, beside what is given.
    own_library: bool = True

    def outputs(self, run: Run) -> list[str]:
        return [LIBRARY, PLACES]

    def check(self, run: Run) -> tuple[list[Family], list[Repeats]]:
        if not (self.own_library or self.repeat_library or self.repeats):
            raise MarlowError("--no-own-library needs --repeat-library or --repeats")
        library = read_library(*self.repeat_library)
        return library, [read_repeats(path, run.genome.sequences) for path in self.repeats]

    def compute(self, run: Run) -> list[tuple[LtrElement, str, str]]:
        """The whole elements, with their families' names and kinds. All else is in its files."""
        assembly, (library, placed) = run.genome, run.checked
        if self.own_library or library:
            given = run.get("final model") or run.get(PRETRAINED) or run.get("initial model")
            table = self.genetic_code or assembly.genetic_code
            model = partial(
                model_for, assembly.nuclear, given and given.trained, table, run.threads
            )
            found = find_repeats(
                {name: assembly.sequences[name] for name in assembly.nuclear},
                model,
                library=library,
                own_library=self.own_library,
                placed=placed,
                threads=run.threads,
            )
        else:
            found = reduce(together, placed)
        write_library((x for x in found.families if x.kind != SIMPLE), run.folder / LIBRARY)
        write_out(found, run.genome.lengths, run.folder / PLACES)
        labels = {number: family[:2] for number, family in enumerate(found.families)}
        return [(each, *labels.get(each.family, ("", ""))) for each in found.elements]

    def apply(self, run: Run, result: list[tuple[LtrElement, str, str]]) -> None:
        found = read_repeats(run.file(PLACES), run.genome.sequences)
        numbers = {family[:2]: number for number, family in enumerate(found.families)}
        elements = [
            each._replace(family=numbers.get((name, kind), -1)) for each, name, kind in result
        ]
        run["repeats"] = found = replace(found, elements=elements)
        # Only gene finding sees the mask: what is written keeps the case of the user's file.
        mask = mask_of(found)
        run.genome = replace(run.genome, searched=run.genome.searched.masked(mask))
        if mask:
            bases = sum(map(length_of, mask.values()))
            log.info("Masked %s bases of long repeats for gene finding", f"{bases:,}")


class _WritingRepeats(Step):
    #: Substitutions for each base and year, by which whole LTR elements are aged.
    substitution_rate: float = Field(RATE, gt=0, lt=1)

    def _write(self, run: Run, genes: Annotation) -> Evaluation:
        found, rate = run.get("repeats", Repeats()), self.substitution_rate
        annotation = replace(
            genes, lengths=run.genome.lengths, other_rows=[*repeat_rows(found, rate)]
        )
        annotation.write(run.folder / TRANSPOSONS, force=True)  # The engine has guarded it.
        if "repeats" not in run:
            return Evaluation({}, [], summary="Repeats were not sought.")
        return repeat_section(found, run.genome.nuclear.bases, rate)


class Transposons(_WritingRepeats):
    """Move the genes of transposons to a file of their own, with the repeats."""

    name = "transposons"
    needs = ("genome", "genes")
    uses = ("repeats",)
    gives = ("genes", "transposon file")

    def outputs(self, run: Run) -> list[str]:
        return [TRANSPOSONS]

    def check(self, run: Run) -> None:
        transposon_profiles()

    def compute(self, run: Run) -> tuple[list[str], list[str], Evaluation]:
        """The IDs of the genes that go, and of those that are flagged; and the report's section."""
        genes, genome = run.genes, run.genome.nuclear
        judged = replace(genes, genes=[gene for gene in genes if not is_carried(gene)])
        copies = Copies(genome.values(), threads=run.threads)
        found, suspects = transposon_genes(judged, genome, copies, run.threads, run.get("repeats"))
        moved = [as_transposon(gene, found[gene.id]) for gene in genes if gene.id in found]
        return list(found), suspects, self._write(run, Annotation(moved, {}, genes.genetic_code))

    def apply(self, run: Run, result: tuple[list[str], list[str], Evaluation]) -> None:
        moved, suspects, section = set(result[0]), set(result[1]), result[2]
        kept = (gene for gene in run.genes if gene.id not in moved)
        genes = [_flagged(gene) if gene.id in suspects else gene for gene in kept]
        run.genes = replace(run.genes, genes=genes)
        run["transposon file"] = run.folder / TRANSPOSONS
        run.sections["Repeats"] = replace(
            section,
            metrics={**section.metrics, "transposon_genes": len(moved)},
            summary=f"{section.summary} Genes of transposons in {TRANSPOSONS}: {len(moved):,}.",
        )
        if moved:
            log.info("Moved %d genes of transposons to %s", len(moved), TRANSPOSONS)


class WriteRepeats(_WritingRepeats):
    """Write the repeats without any genes, and the genome with only them in lower case."""

    name = "write-repeats"
    needs = ("genome", "repeats")

    def outputs(self, run: Run) -> list[str]:
        return [TRANSPOSONS, MASKED]

    def check(self, run: Run) -> None:
        if run.had(GENES):
            raise MarlowError(f"{run.folder} holds an annotation, which this would remove")

    def compute(self, run: Run) -> Evaluation:
        copies = run["repeats"].copies
        with write_text(run.folder / MASKED) as stream:
            for name, letters in run.genome.sequences.items():
                masked = soft_masked(
                    letters.upper(), spans_of(copies[name]) if name in copies else ()
                )
                header = f"{name} {run.genome.descriptions.get(name, '')}".rstrip()
                stream.writelines(fasta_blocks(header, masked))
        return self._write(run, Annotation())

    def apply(self, run: Run, result: Evaluation) -> None:
        run.sections["Repeats"] = result
        log.info("%s has %s bases in lower case", MASKED, f"{result.metrics['repeat_bases']:,}")


def _flagged(gene: Gene) -> Gene:
    flags = [*gene.attributes.get("flags", ()), "transposon-domain"]
    return replace(gene, attributes={**gene.attributes, "flags": flags})
