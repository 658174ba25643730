import pytest

from marlow.errors import MarlowError
from marlow.evaluation.accuracy import evaluate


@pytest.fixture
def genes_on(tmp_path):
    def write(name, *seqids):
        rows = [f"{seqid}\tx\tCDS\t1\t9\t.\t+\t0\tID={seqid}.t\n" for seqid in seqids]
        (tmp_path / name).write_text("##gff-version 3\n" + "".join(rows))
        return tmp_path / name

    return write


def test_a_genome_limits_the_comparison_to_its_sequences(tmp_path, genes_on):
    files = genes_on("reference", "a", "b"), genes_on("prediction", "a")
    (genome := tmp_path / "genome.fa").write_text(">a\nATGAAATAA\n")
    assert evaluate(*files)["burset-guigo"].metrics["gene_sensitivity"] == 50
    assert evaluate(*files, genome=genome)["burset-guigo"].metrics["gene_sensitivity"] == 100


def test_refuses_files_without_a_sequence_in_common(genes_on):
    with pytest.raises(MarlowError, match=r"reference has 'III'; .*prediction has 'chr3'"):
        evaluate(genes_on("reference", "III"), genes_on("prediction", "chr3"))


def test_a_file_without_genes_is_refused(genes_on):
    some, none = genes_on("some", "a"), genes_on("none")
    assert evaluate(some, none, allow_empty=True)["burset-guigo"].metrics["gene_f1"] == 0
    for files in (none, some), (some, none):
        with pytest.raises(MarlowError, match="none: holds no CDS"):
            evaluate(*files)
