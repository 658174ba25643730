"""A mask counts against a gene, and evidence outweighs it."""

from pathlib import Path

import pytest

import marlow
from marlow.data.annotation import Annotation
from marlow.data.genetic_code import coding_sequence, genetic_code
from marlow.evidence.sources import Evidence
from marlow.formats.fasta import read_genome
from marlow.genes.model.shipped import load_model
from synthetic import predicted, structures
from transcript_files import write_transcripts


@pytest.fixture(scope="module")
def masked():
    """A genome in which the surest spliced genes are masked, the model, and those genes."""
    [(name, letters)] = read_genome(Path(marlow.__file__).parent / "configs/demo/test.fa.gz")
    letters, model = bytearray(letters[:80_000].upper()), load_model("fungi")
    genes = [g for g in predicted({name: bytes(letters)}, model) if g.main.introns]
    genes = sorted(genes, key=lambda gene: -gene.main.probability)[:5]
    for start, end in (gene.span for gene in genes):
        letters[start:end] = letters[start:end].lower()
    return {name: bytes(letters)}, model, genes


def found(masked, **files):
    genome, model, genes = masked
    evidence = Evidence(**files).read(genome, 1)
    return len(
        set(structures(predicted(genome, model, evidence=evidence))) & set(structures(genes))
    )


def test_without_evidence_masked_genes_are_taken_for_transposons(masked):
    assert found(masked) <= 1


@pytest.mark.parametrize("kind", ["transcripts", "junctions", "proteins", "genes"])
def test_evidence_outweighs_a_mask(masked, tmp_path, kind):
    genome, _, genes = masked
    [(name, letters)], path = genome.items(), tmp_path / "evidence.gff3"
    if kind == "transcripts":
        path = write_transcripts(tmp_path, genes)
    elif kind == "junctions":
        introns = [(g.strand, *each) for g in genes for each in g.main.introns]
        rows = (f"{name}\tx\tintron\t{a + 1}\t{b}\t9\t{strand}\t.\t.\n" for strand, a, b in introns)
        path.write_text("".join(rows))
    elif kind == "proteins":
        coding = (coding_sequence(letters, g.strand, g.main) for g in genes)
        path.write_text("".join(f">p\n{genetic_code(1).translate(each)}\n" for each in coding))
    else:
        Annotation(genes).write(path)
    assert found(masked, **{kind.replace("junctions", "transcripts"): [path]}) >= 4
