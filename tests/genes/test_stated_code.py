import pytest

import marlow
from marlow.formats.annotation.reading import read_genes
from marlow.formats.annotation.stated_code import read_training_genes
from marlow.genes.model.trained import Model
from synthetic import synthetic_genome, write_genome

RUN = """
output: out
training: {sequence: genome.fa, annotation: reference.gff3}
genome: {sequence: blank.fa, reference: reference.gff3}
models: [conrad-g]
"""


def state(gff3, **tables):
    rows = [row.split("\t") for row in gff3.read_text().splitlines()]
    for row in rows:
        if row[2:3] == ["CDS"] and tables.get(row[0]):
            row[8] += f";transl_table={tables[row[0]]}"
    gff3.write_text("".join("\t".join(row) + "\n" for row in rows))


@pytest.mark.parametrize(
    ("nuclear", "forced", "table", "left_out"),
    [
        (None, None, 1, {"plastid"}),
        (12, None, 12, {"plastid"}),
        (1, 12, 12, {"plastid"}),
        (12, 11, 11, {"chr"}),
        (11, None, 11, set()),
    ],
)
def test_the_nuclear_genes_decide(tmp_path, nuclear, forced, table, left_out):
    (one, few), (two, many) = synthetic_genome(0, 12), synthetic_genome(1, 20, seqid="plastid")
    _, gff3 = write_genome(tmp_path, one | two, few + many)
    state(gff3, chr=nuclear, plastid=11)
    genes, chosen = read_training_genes(gff3, one | two, forced or 1, forced=bool(forced))
    assert chosen == table
    assert {gene.seqid for gene in genes if gene.flaw == "another genetic code"} == left_out


def test_the_model_takes_the_code_and_its_output_states_it(tmp_path):
    genome, genes = synthetic_genome(0, 30, code=6)
    organelle, others = synthetic_genome(1, 3, seqid="other")
    fasta, gff3 = write_genome(tmp_path, genome | organelle, genes + others)
    state(gff3, chr=6, other=4)
    model = marlow.train(fasta, gff3, config="conrad-g", threads=1)
    assert model.genetic_code == 6
    assert model.training == {"used": 30, "another genetic code": 3}
    for output in tmp_path / "out.gff3", tmp_path / "out.gtf":
        marlow.predict(fasta, model, output, threads=1)
        assert {gene.genetic_code for gene in read_genes(output)} == {6}
        assert "inner-stop" not in {fault.rule for fault in marlow.validate(fasta, output)}
    verdict = marlow.evaluate(gff3, output, genome=fasta)["burset-guigo"]
    assert verdict.metrics["gene_sensitivity"] > 70


def test_a_run_takes_the_code_and_scores_a_model_that_finds_no_gene(tmp_path):
    _, gff3 = write_genome(tmp_path, *synthetic_genome(0, 30, code=6))
    state(gff3, chr=6)
    (tmp_path / "blank.fa").write_text(f">chr\n{'N' * 500}\n")
    (tmp_path / "run.yaml").write_text(RUN)
    marlow.run(tmp_path / "run.yaml", threads=1)
    [saved] = (tmp_path / "out").rglob("*.marlow")
    assert Model.load(saved).genetic_code == 6
