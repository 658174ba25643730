"""Plans of `pretrain` and run files of many genomes, as people type them."""

import pytest

from marlow.errors import MarlowError
from marlow.formats.yaml_file import load_yaml
from marlow.pretraining.genomes import read_genome
from marlow.pretraining.plan import load_plan
from marlow.runs.step_file import GenomesFile
from synthetic import synthetic_genome, write_genome


@pytest.fixture
def typed(tmp_path):
    (one, genes), (two, _) = (synthetic_genome(0, 4, seqid=name) for name in "12")
    write_genome(tmp_path, one | two, genes)
    (tmp_path / "other.bed").write_text("chr1\t1\t9\n")

    def typed(text):
        (tmp_path / "plan.yaml").write_text(text)
        return tmp_path / "plan.yaml"

    return typed


def held_out(typed, line):
    plan = load_plan(typed(f"- sequence: genome.fa\n  annotation: reference.gff3\n  {line}\n"))
    return read_genome(plan.genomes[0]).validation


def test_a_sequence_may_be_called_by_a_number(typed):
    assert held_out(typed, "validation: 2") == held_out(typed, "validation: ['2']") != []


def test_a_base_is_held_out_once(typed):
    assert held_out(typed, "validation: ['1:501-1,000', 1:1-600]") == [("1", 0, 1000)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("validation: [1:1-2,000]", "line 3: .*a comma ends '1:1-2'"),
        ("doubted: dubious", "no coding gene has an attribute of the value 'dubious'"),
        ("unannotated: other.bed", "no sequence name in common"),
        ("share: 1e308", "line 3: .*share"),
    ],
)
def test_what_would_have_no_effect_or_another_is_refused(typed, line, cause):
    with pytest.raises(MarlowError, match=cause):
        held_out(typed, line)


@pytest.mark.parametrize(
    ("genome", "cause"),
    [
        ("7: {sequence: genome.fa}", "genomes: should be text: put 7 in quotes"),
        ("a: {sequence: genome.fa, skip: predict}", "a.skip: .*goes at the top"),
        ("a: {sequence: genome.fa, lift: [genome.fa]}", "a.lift: this list is too short"),
    ],
)
def test_a_genomes_mistake_is_named(typed, genome, cause):
    with pytest.raises(MarlowError, match=f"line 2: .*{cause}"):
        load_yaml(typed(f"genomes:\n  {genome}\n"), GenomesFile)


def test_genomes_share_a_model(typed):
    text = "model: fungi\ngenomes: {a: {sequence: genome.fa}, b: {sequence: genome.fa}}"
    one, other = load_yaml(typed(text), GenomesFile).genomes.values()
    assert one.options["model"] is other.options["model"]
