"""Reading coding sequences from GenBank and EMBL flat files."""

import io
import warnings
from collections.abc import Container, Iterator
from typing import Any, Literal

from marlow.errors import file_error
from marlow.formats.files import FilePath
from marlow.formats.rows import LARGEST_NUMBER
from marlow.formats.stated_cds import StatedCds, flaw_of_exception


def read_flat_file(
    text: str, layout: Literal["genbank", "embl"], path: FilePath, seqids: Container[str]
) -> list[StatedCds]:
    """Every CDS feature. A sequence goes by its accession, or by its LOCUS if `seqids` has that."""
    from Bio import BiopythonParserWarning, SeqIO

    if not text.rstrip().endswith("//"):
        raise file_error(path, None, "cut short: the last record does not end with '//'")
    try:
        with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
            return [
                cds
                for record in SeqIO.parse(io.StringIO(text), layout)
                for cds in _coding(record, record.name if record.name in seqids else record.id)
            ]
    except MemoryError:
        raise
    except Exception as error:  # Biopython's parser fails in many ways on a damaged record.
        raise file_error(path, None, f"cannot be read as {layout}: {error!s:.300}") from error


def _coding(record: Any, seqid: str) -> Iterator[StatedCds]:
    from Bio.SeqFeature import AfterPosition, BeforePosition

    features = [feature for feature in record.features if feature.type == "CDS"]
    if any(feature.location is None for feature in features):
        raise ValueError(f"a CDS of '{seqid}' has a malformed location")
    genes: dict[str, tuple[str, int]] = {}
    for number, feature in enumerate(sorted(features, key=lambda f: int(f.location.start)), 1):
        tags = {tag: values[0] for tag, values in feature.qualifiers.items()}
        parts = [part for part in feature.location.parts if not part.ref]
        if not parts:
            continue
        if not all(0 <= part.start < part.end <= LARGEST_NUMBER for part in parts):
            raise ValueError(f"a CDS of '{seqid}' has the impossible location {feature.location}")
        name = tags.get("protein_id", f"{seqid}.cds{number}")
        # Paralogues may share a name, so only overlapping namesakes are isoforms.
        label = tags.get("locus_tag") or tags.get("gene") or name
        gene, end = genes.get(label, (label, 0))
        if label in genes and parts[0].start >= end and parts[-1].start >= end:
            gene = f"{label}.{number}"
        genes[label] = gene, max(end, int(feature.location.end))

        flaw = flaw_of_exception(tags.get("exception", ""))
        if "pseudo" in tags or "pseudogene" in tags:
            flaw = "pseudogene"
        elif "ribosomal_slippage" in tags:
            flaw = "frameshifted"
        elif "trans_splicing" in tags or not feature.location.strand:
            flaw = "trans-spliced"
        elif len(parts) < len(feature.location.parts):
            flaw = "continues on another sequence"
        yield StatedCds(
            id=name,
            gene=gene,
            seqid=seqid,
            strand="-" if parts[0].strand == -1 else "+",
            pieces=sorted((int(part.start), int(part.end)) for part in parts),
            phase=(int(tags.get("codon_start", 1)) - 1) % 3,
            open_left=any(isinstance(part.start, BeforePosition) for part in parts),
            open_right=any(isinstance(part.end, AfterPosition) for part in parts),
            flaw=flaw,
        )
