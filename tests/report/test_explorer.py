import base64
import json
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import browser as driving
from made_atlas import made_atlas, write_page
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.errors import MarlowError
from marlow.evidence.marks import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS
from marlow.evidence.sources import GenomeEvidence
from marlow.report.explorer import locus_html
from marlow.report.locus_choice import Place
from marlow.report.locus_drawing import draw_locus, introns_of
from marlow.report.results import AnnotationReport
from marlow.report.writing import write_report

AWKWARD = [
    "</script><img src=x onerror=alert(1)>",
    "\"'`${x}<!--&amp;",
    "חלבון \u202eabc",
    "__proto__",
]
IDS = "#listing td:first-child"


@pytest.fixture(scope="module")
def atlas():
    """Each sequence has two sheets."""
    made = made_atlas(140, sequences=2, tracks=1)
    genes = list(made.genes)
    for n, text in enumerate(AWKWARD):
        genes[n] = replace(genes[n], id=text, attributes={"product": [text], "gene": [f"a{text}"]})
    genes[5] = replace(genes[5], attributes={"product": ["caf\udce9"]}).as_pseudogene()
    genes[6] = replace(genes[6], attributes={"domains": ["SH3_1"], "ec_number": ["2.7.7.7"]})
    rna = Gene("r", "chr2", ".", (Transcript("r.1", untranslated=((5, 80),)),), biotype="tRNA")
    return replace(made, genes=[*genes, rna], flags={"chr2.g7": ["odd"]})


@pytest.fixture(scope="module")
def page(atlas, tmp_path_factory):
    return write_page(atlas, tmp_path_factory.mktemp("explorer"))


@pytest.fixture(scope="module")
def browser():
    if not driving.IS_INSTALLED:
        pytest.skip("chromium and chromedriver are not installed")
    with driving.chromium() as started:
        yield started
        assert not started.errors()


def test_profiles_are_the_means_of_the_bases(atlas):
    start = atlas.genes[8].extent[0]
    place = Place("", "chr1", start, start + 6000)
    drawn = draw_locus(place, atlas.genes, atlas.genome, atlas.evidence, atlas.repeats)
    depth = atlas.evidence.marks["chr1"][TRANSCRIPT_EXONS].shifted(-start).depth(6000)
    repeated = np.zeros(len(atlas.genome["chr1"]))
    for copy in atlas.repeats.copies["chr1"]:
        repeated[copy["start"] : copy["end"]] = 100
    for lane, values in (drawn.lanes[0], depth), (drawn.lanes[-1], repeated[start : start + 6000]):
        assert values.any()
        assert lane.profile == pytest.approx(values.reshape(300, -1).mean(axis=1), rel=0.005)


def test_a_small_budget_costs_detail_but_no_gene_nor_its_own_junctions(atlas):
    (_, full), (index, least) = atlas.pack(), atlas.pack(budget=1)
    assert sum(map(len, least)) < sum(map(len, full)) / 2
    assert sorted(index["genes"]["id"]) == sorted(gene.id for gene in atlas.genes)
    sheet = json.loads(zlib.decompress(base64.b64decode(least[0])))[0]
    _, steps, distances = sheet["lanes"][0]["junctions"]
    ends = np.cumsum(sheet["corners"])[np.cumsum(steps)] + distances
    given = atlas.evidence.marks["chr1"][TRANSCRIPT_INTRONS]
    given = set(zip(given.start, given.end, strict=True))
    assert given > set(map(tuple, ends.reshape(-1, 2))) > given & introns_of(atlas.genes[:64])


def test_the_json_does_not_hold_the_atlas(page):
    assert page.with_suffix(".json").stat().st_size < 1000


def test_a_page_names_files_without_their_folders(tmp_path):
    home = Path("/home/some one")
    inputs, model = [home / "g.fa", home / "a/hits.bam", home / "b/hits.bam"], home / "m.marlow"
    text = f"{inputs[1]}: LTR/Gypsy, </b> and '/tmp/x/y.bed'"
    report = AnnotationReport("", "0", 0, inputs, tmp_path, [], 1, 0, {}, text, f"from {model}")
    write_report(report, paths=[model])
    written = (tmp_path / "report.html").read_text()
    assert "g.fa<br>a/hits.bam<br>b/hits.bam<br>" in written and "from m.marlow" in written
    assert "<p>a/hits.bam: LTR/Gypsy, &lt;/b&gt; and &#39;y.bed&#39;</p>" in written
    assert "home" not in written
    assert json.loads((tmp_path / "report.json").read_text())["inputs"][0] == str(inputs[0])


def test_genes_are_searched_and_sorted(browser, page):
    browser.open(page, "#find=chr2.g1")
    assert browser.texts(IDS)[:2] == ["chr2.g1", "chr2.g10"]
    browser.use("#search", "CHR2.G")
    assert browser.texts("#count") == ["1-10 of 70"]
    browser.run("document.getElementById('next').click()")
    assert browser.texts(IDS)[0] == "chr2.g11"
    browser.use("th:first-child button")
    browser.use("th:first-child button")
    assert browser.texts(IDS)[:2] == ["chr2.g70", "chr2.g69"]
    browser.use("#search", "chr2.g2")  # Its sheet is the second of a bundle.
    assert browser.texts("#view .chosen > title")[0].startswith("chr2.g2 SYM")
    browser.use("#search", "")
    for kind, name in ("odd", "chr2.g7"), ("pseudogene", "chr1.g6"), ("tRNA", "r"):
        browser.use("#flag", kind)
        assert browser.texts(IDS) == [name]
        assert browser.texts("#view .chosen > title")[0].startswith(name)


def test_a_gene_is_found_by_what_other_files_say_of_it(browser, page, atlas):
    gene = atlas.genes[6]
    browser.open(page, f"#find={gene.id}")
    place = browser.texts("#listing td:nth-child(4)")[0]
    for text in gene.main.id, "sh3_1", "2.7.7.7", place, place.upper().replace("-", " - ", 1):
        browser.use("#search", text)
        assert browser.texts(IDS) == [gene.id]


def test_a_view_across_two_sheets_has_each_exon_and_junction_once(browser, page, atlas):
    genes = atlas.genes[63:65]
    browser.open(page)
    browser.use("#search", f"chr1:{genes[0].extent[0] + 1}-{genes[1].extent[1]:,}")
    assert browser.texts(IDS) == [gene.id for gene in genes]
    exons = [f"{a + 1:,}-{b:,}" for g in genes for t in g.transcripts for a, b in t.cds]
    assert [
        text.split("\n")[1].split(", ")[0] for text in browser.texts("#view .exon title")
    ] == exons
    introns = [f"{a + 1:,}-{b:,}" for gene in genes for a, b in gene.main.introns]
    arcs = browser.texts("#view .lane:nth-last-of-type(4) .predicted title")
    assert sorted(text.partition(", ")[0] for text in arcs) == sorted(introns) != []
    assert browser.texts("#view .name") == ["Transcripts", "Proteins", "track0", "Repeats"]


def test_the_view_moves_and_a_neighbour_can_be_chosen(browser, page):
    def view():
        ends = browser.texts("#view small")[0].partition(":")[2].replace(",", "").split("-")
        return [int(each) for each in ends]

    browser.open(page, "#find=chr2:1001-3000")
    for button, expected in ("#right", [2001, 4000]), ("#closer", [2501, 3500]):
        browser.use(button)
        assert view() == expected
    browser.use("#search", "chr2:1-100000")
    browser.use("#left")
    assert view() == [1, 100_000]
    browser.use("#view .gene")
    assert browser.texts("#view figcaption") == ["r chr2:1-380"]


def test_awkward_names_stay_text_on_a_phone(browser, page):
    browser.open(page, width=375)
    for text in AWKWARD:
        browser.use("#search", text)
        assert browser.texts("#listing td")[:3] == [text, f"a{text}", text]
        assert browser.texts("#view figcaption")[0].startswith(text)
        assert browser.run("return document.documentElement.scrollWidth") <= 375
    assert not browser.texts("img")


def test_one_locus_is_a_page_of_its_own(browser, atlas, tmp_path):
    (page := tmp_path / "locus.html").write_text(locus_html(AWKWARD[0], atlas.genes))
    browser.open(page)
    assert len(browser.texts(".exon")) == sum(len(t.cds) for t in atlas.genes[0].transcripts)
    with pytest.raises(MarlowError, match="no gene has that ID"):
        locus_html("other", atlas.genes, atlas.genome)


def test_a_gene_may_have_numpys_numbers(atlas, tmp_path):
    def page_with(span):
        rna = Gene("r", "chr2", "+", (Transcript("r.1", untranslated=(span,)),), biotype="rRNA")
        return write_page(replace(atlas, genes=[rna]), tmp_path).read_text()

    assert page_with(tuple(np.array([5, 80]))) == page_with((5, 80))


@pytest.mark.parametrize("pieces", [0, 1, 2, 3])
def test_probabilities_of_other_pieces_are_neither_drawn_nor_written(pieces, tmp_path):
    cds = ((0, 30), (60, 90), (120, 150))[:pieces]
    isoform = Transcript("g.1", cds, exon_probabilities=(0.25, 0.75), untranslated=((150, 180),))
    gene, genome = Gene("g", "chr", "+", (isoform,)), {"chr": b"A" * 200}
    [shape] = draw_locus(Place("", "chr", 0, 200), [gene], genome, GenomeEvidence()).shapes
    assert [each[2] for each in shape.coding] == ([0.25, 0.75] if pieces == 2 else [1] * pieces)
    Annotation([gene], {"chr": 200}).write(tmp_path / "a.gff3")
    assert ("\t0.250\t" in (tmp_path / "a.gff3").read_text()) == (pieces == 2)
