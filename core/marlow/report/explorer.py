"""The part of a page that searches genes and draws loci, in the browser."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

from marlow.data.annotation import Gene
from marlow.data.repeats import Repeats
from marlow.errors import MarlowError
from marlow.evidence.sources import GenomeEvidence
from marlow.report.atlas import Atlas
from marlow.report.locus_choice import Place, around, parse_locus
from marlow.report.locus_drawing import LocusDrawing, draw_locus
from marlow.report.packing import drawing_values, packed
from marlow.report.pages import render


class Explorer(NamedTuple):
    """What `templates/explorer.html` puts into a page."""

    script: str
    #: The script's, so that the page can forbid any other.
    checksum: str
    #: Packed: the drawings; any table of genes; and its sheets, a line for each bundle.
    loci: list[str]
    genes: str
    sheets: str

    @classmethod
    def of(cls, loci: Sequence[LocusDrawing], atlas: Atlas | None = None) -> "Explorer":
        folder = files("marlow.report") / "templates"
        script = "".join(
            (folder / name).read_text("utf-8") for name in ("drawer.js", "explorer.js")
        )
        checksum = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        index, sheets = atlas.pack() if atlas and atlas.genes else (None, [])
        drawings = [packed(drawing_values(each)) for each in loci]
        return cls(script, checksum, drawings, packed(index) if index else "", "\n".join(sheets))


def locus_html(
    locus: Place | Gene | str,
    genes: Sequence[Gene],
    genome: Mapping[str, bytes] | None = None,
    evidence: GenomeEvidence | None = None,
    repeats: Repeats | None = None,
) -> str:
    """A whole page that draws one locus: a gene, its ID, or SEQ:START-END, which needs `genome`.

    It needs no other file. In a notebook, make it the `srcdoc` of an `iframe`.
    """
    genome = genome or {}
    if isinstance(locus, str):
        named = {gene.id: gene for gene in genes}
        locus = named.get(locus) or parse_locus(locus, genome, any_id=True)
        if isinstance(locus, str):
            if locus not in named:
                raise MarlowError(f"cannot draw '{locus}': no gene has that ID")
            locus = named[locus]
    place = around(locus, locus.id, genome) if isinstance(locus, Gene) else locus
    drawing = draw_locus(place, genes, genome, evidence or GenomeEvidence(), repeats)
    return render("locus.html", title=place.title, explorer=Explorer.of([drawing]))
