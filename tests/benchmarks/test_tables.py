from pathlib import Path

import pytest

from marlow.errors import MarlowError
from marlow.formats.fasta import read_genome
from marlow.formats.files import write_text


@pytest.fixture(autouse=True)
def importable_scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)


def row(tool, seconds, species="pombe"):
    return {"species": species, "tool": tool, "predict_cpu_seconds_per_mb": seconds}


def test_a_later_run_replaces_only_its_rows_and_uses_only_its_own_snap(tmp_path):
    from compare_genes import against_snap
    from measurements import DocsTable

    page = tmp_path / "page.md"
    page.write_text("above\n<!-- begin accuracy -->\nold\n<!-- end accuracy -->\nbelow\n")
    for run in (
        [row("SNAP", 2.0), row("AUGUSTUS", 10.0), row("Marlow", 9.0)],
        [row("SNAP", 4.0), row("Marlow", 1.0), row("Marlow", 1.0, "yeast")],
        [row("geneML", 50.0)],
    ):
        for measured in against_snap(run):
            DocsTable("accuracy", page, tmp_path / "rows.json").record(measured)
    lines = page.read_text().splitlines()
    assert (lines[0], lines[-1]) == ("above", "below")
    assert lines[5:-3] == [
        "| pombe | AUGUSTUS | 10.00 | 5.00 |",
        "| pombe | SNAP | 4.00 | 1.00 |",
        "| pombe | geneML | 50.00 | - |",
        "| pombe | Marlow | 1.00 | 0.25 |",
        "| yeast | Marlow | 1.00 | - |",
    ]
    with pytest.raises(MarlowError, match="lacks the markers"):
        DocsTable("speed", page, tmp_path / "rows.json")


def test_speed_is_timed_on_the_same_bases_in_both_layouts(tmp_path):
    from compare_genes import speed_rows
    from gene_finders import GeneFinder

    for name in "cerevisiae/genome.fa.gz", "cryptococcus/train.fa.gz":
        with write_text(tmp_path / name) as stream:
            stream.write(">a\nACGT\n>b\nGG\n")
    given = []

    class Recorder(GeneFinder):
        label, thread_counts = "recorder", (1, 2)

        def predict(self, meter, species, genome, threads):
            given.append((threads, [letters for _, letters in read_genome(genome)]))

    layouts = [each["layout"] for each in speed_rows([Recorder()], tmp_path, tmp_path)]
    assert layouts == ["as assembled"] * 2 + ["one chromosome"] * 2
    assert given == [(n, bases) for bases in ([b"ACGT", b"GG"], [b"ACGTGG"]) for n in (1, 2)]
