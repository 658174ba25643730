import random
from dataclasses import replace

import numpy as np
import pytest

from marlow.api import SIGNALS, Lookup, MarlowError, Segment, Segments, Site, Sites
from marlow.evidence.informants import Informants
from marlow.evidence.local import LocalEvidence
from marlow.evidence.sources import Evidence
from marlow.evidence.vetting import vet
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.graph import find_candidates
from marlow.genes.lattice.strand import SPACER, Chunk, Piece
from marlow.genes.model.model_file import ModelFile
from marlow.genes.prediction.predicting import predict_genes
from marlow.genes.training.supervised import train_on
from marlow.genes.training.training_set import training_set
from marlow_plugins.features import Conservation, Footprints, Gaps, Phylogeny
from marlow_plugins.features.evidence.codon_changes import typical_odds
from synthetic import predicted, reverse_complement, structures, synthetic_genome

FEATURES = [Phylogeny(), Gaps(), Footprints(), Conservation()]


def relative(letters, genes, rate, rng):
    """Introns and spacers change freely. Codons change only where the protein stays the same."""
    free = [True] * len(letters)
    for gene in genes:
        exons = gene.main.cds
        places = [at for exon in exons for at in range(*exon)]
        for at in places + [
            edge + step for exon in exons for edge in exon for step in (-2, -1, 0, 1)
        ]:
            free[at] = False
        places = places if gene.strand == "+" else places[::-1]
        for second, third in zip(places[1::3], places[2::3], strict=True):
            free[third] = letters[second] == ("C" if gene.strand == "+" else "G")
    return "".join(
        rng.choice("ACGT") if may and rng.random() < rate else base
        for base, may in zip(letters, free, strict=True)
    )


@pytest.fixture(scope="module")
def aligned(tmp_path_factory):
    genome, genes = synthetic_genome(0)
    letters, rng = genome["chr"].decode(), random.Random(0)
    rows = {"ref": letters}
    rows |= {
        name: relative(letters, genes, rate, rng) for name, rate in [("far", 0.6), ("near", 0.3)]
    }
    path, size = tmp_path_factory.mktemp("comparative") / "all.maf", len(letters)
    lines = [f"s {name}.chr 0 {size} + {size} {text}\n" for name, text in rows.items()]
    path.write_text("a\n" + "".join(lines))
    data = training_set(genome, genes, Grammar(), np.random.default_rng(0))
    return genome, genes, data, Evidence([path]).read(genome)


@pytest.fixture(scope="module")
def examples(aligned):
    *_, data, evidence = aligned
    [truth] = data.informed(evidence, FEATURES).chunks(Grammar(), 1)
    return truth.examples(find_candidates(truth.chunk))


def fit(feature, examples):
    return feature.fit(examples, np.random.default_rng(0))


def piece(letters, inserted=(), **rows):
    bases = np.array([list(map("ACGTN-.".index, text)) for text in rows.values()], np.uint8)
    lengths = np.zeros_like(bases)
    for at, length in inserted:
        lengths[:, at] = length
    informants = Informants("ref", tuple(rows), bases, lengths)
    return Piece("s", 0, letters.encode(), LocalEvidence(informants=informants))


def strand_of(*pieces, reverse=False):
    return Chunk(pieces, Grammar()).strands[reverse]


def random_piece(seed):
    rng = random.Random(seed)
    letters = "".join(rng.choices("ACGT", k=400))
    far, near = ("".join(rng.choice(3 * 5 * x + "ACGTN-.") for x in letters) for _ in range(2))
    return letters, {"far": "-" + far[1:], "near": near[:-1] + "-"}


def plain(value):
    return value.table[value.index] if isinstance(value, Lookup) else value


def everything(feature, learned, strand):
    """All values on the strand's last piece."""
    start, end = strand.pieces[-1]
    found = [plain(track.values)[start:end] for track in feature.tracks(strand, learned)]
    for kind in SIGNALS:
        at = strand.signals(kind)
        found += feature.sites(strand, Sites(kind, at[at >= start], None), learned).values()
    starts = start + np.arange(0, 301, 10)
    for kind in Segment.INTERNAL_EXON, Segment.INTRON:
        segments = Segments(kind, starts, starts + 100, (starts - start) % 3)
        found += map(plain, feature.segments(strand, segments, learned).values())
    return np.concatenate([np.zeros(0), *map(np.ravel, found)])


@pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: feature.name)
def test_invariants(feature, examples):
    learned = fit(feature, examples)

    def values(*pieces, reverse=False):
        return everything(feature, learned, strand_of(*pieces, reverse=reverse))

    (letters, rows), (other, others) = random_piece(0), random_piece(1)
    whole = piece(letters, [(50, 2)], **rows)
    expected = pytest.approx(values(whole), abs=1e-5)
    assert values(whole).any()
    assert values(piece(other, **others), whole) == expected
    flipped = {name: reverse_complement(text) for name, text in rows.items()}
    assert (
        values(piece(reverse_complement(letters), [(348, 2)], **flipped), reverse=True) == expected
    )
    assert values(piece(letters, [(50, 2)], extra=other, **rows)) == expected
    missing = values(piece(letters, far=rows["far"]))
    assert missing.sum() == pytest.approx(
        values(piece(letters, far=rows["far"], near="." * 400)).sum()
    )
    bare = Piece("s", 0, letters.encode())
    assert not values(bare).any()
    assert values(piece(other, **others), bare) == pytest.approx(0, abs=1e-9)
    with pytest.raises(MarlowError, match="trained with alignments to near, far"):
        values(piece(letters, stranger=other))


@pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: feature.name)
def test_training_may_see_no_alignment(feature, examples):
    bare = [replace(e, strand=replace(e.strand, evidence=LocalEvidence())) for e in examples]
    letters, rows = random_piece(0)
    assert not everything(feature, fit(feature, bare), strand_of(piece(letters, **rows))).any()


def test_informants_are_chosen_by_nearness_or_name(examples):
    assert fit(Gaps(species=1), examples)["species"].tolist() == ["near"]
    assert fit(Gaps(species=["far"]), examples)["species"].tolist() == ["far"]
    with pytest.raises(MarlowError, match="asks for yeti"):
        fit(Gaps(species=["yeti"]), examples)


@pytest.mark.parametrize(
    ("features", "kept"),
    [
        ([Gaps(species=1)], ("near",)),
        ([Gaps(species=["far"])], ("far",)),
        ([Gaps(species=1), Footprints(species=["far"])], ("far", "near")),
    ],
)
def test_training_holds_only_the_chosen_informants(aligned, features, kept):
    *_, data, evidence = aligned
    pieces = data.informed(evidence, features).pieces
    assert {each.evidence.informants.species for each, _ in pieces} == {kept}


def test_a_scrap_of_the_training_alignment_leaves_the_genes_as_they_are_alone(aligned, tmp_path):
    genome, genes, _, evidence = aligned
    config = ModelFile(features=["signals", "length-scores", "gaps"], trainer="cml")
    model = train_on(genome, genes, config, evidence=evidence, threads=1)
    letters = genome["chr"].decode()
    rows = [f"s {name}.chr 0 500 + {len(letters)} {letters[:500]}\n" for name in ("ref", "near")]
    (tmp_path / "near.maf").write_text("a\n" + "".join(rows))
    scrap, alone = Evidence([tmp_path / "near.maf"]).read(genome), predicted(genome, model)
    assert predicted(genome, model, evidence=scrap) == alone
    assert predicted(genome, model, evidence=evidence) != alone


def test_gaps_mark_the_bases_on_either_side():
    row = "AA---AAA-AAAAA" + "-" * 61 + "AA--.."
    strand = strand_of(piece("A" * len(row), [(11, 4)], b=row))
    tracks = {
        each.name: each.values for each in Gaps().tracks(strand, {"species": np.array(["b"])})
    }
    assert len(tracks) == 6
    assert (np.flatnonzero(tracks["in_frame_intron"]) - SPACER).tolist() == [1, 5]
    assert (np.flatnonzero(tracks["frameshift_coding"]) - SPACER).tolist() == [7, 9, 11, 12]


def test_conservation_tells_kinds_of_change_apart(examples):
    feature, letters = Conservation(), "ATG" + "GCC" * 5 + "TAA"
    learned = fit(feature, examples)
    exon = Segments(Segment.SINGLE_EXON, *np.array([[SPACER], [SPACER + len(letters)], [0]]))

    def of_exon(codon):
        strand = strand_of(piece(letters, near="ATG" + codon * 5 + "TAG"))
        return {k: plain(v)[0] for k, v in feature.segments(strand, exon, learned).items()}

    assert of_exon("GCA")["exon_per_base"] > 0 > of_exon("GAC")["exon_per_base"]
    assert (of_exon("GCA")["exon_stops"], of_exon("TGA")["exon_stops"]) == (0, np.log1p(5))
    assert (of_exon("---")["exon_frameshifts"], of_exon("G-C")["exon_frameshifts"]) == (
        0,
        np.log1p(5),
    )

    def of_start(codon):
        strand = strand_of(piece(letters, near=codon + letters[3:]))
        return feature.sites(strand, Sites(Site.START, exon.start, None), learned)["motif"][0]

    assert of_start("ATG") > of_start("...") == 0 > of_start("ATA")


def test_typical_odds_follow_the_identity_and_the_genetic_code():
    def odds(ours, theirs, identity=0.8, code=1):
        at = (int(each.translate(str.maketrans("ACGT", "0123")), 4) for each in (ours, theirs))
        return typical_odds(identity, code)[*at]

    assert odds("CAA", "CAG") > 0 > odds("CAA", "AAA") > odds("CAA", "CCA") > odds("CAA", "TAA")
    assert odds("CAA", "CAA", 0.7) > odds("CAA", "CAA", 0.95) > 0
    assert odds("CAA", "TAA", code=6) > 0


def test_any_informants_count_without_training(aligned, default_model, tmp_path):
    genome, genes, _, evidence = aligned
    assert list(identities := evidence.projection.identities) == ["near", "far"]
    assert 1 > identities["near"] > identities["far"] > 0.5

    def certainty(evidence):
        found, _ = predict_genes(genome, default_model, evidence, 1)
        true = set(structures(genes))
        return sum(g.main.probability for g in found if true.issuperset(structures([g])))

    assert certainty(evidence) > certainty(Evidence().read(genome))
    size, letters = len(genome["chr"]), genome["chr"].decode()
    rows = (f"s {name}.chr 0 {size} + {size} {letters}\n" for name in ("ref", "twin"))
    (path := tmp_path / "twin.maf").write_text("a\n" + "".join(rows))
    trusts = [vet(each, genes).vetting.trust for each in (evidence, Evidence([path]).read(genome))]
    assert [each["alignments"] for each in trusts] == [1, 0]
