"""Genes that have a row but no exons, as many pseudogenes do. The reader leaves them as rows."""

from collections.abc import Iterable

from marlow.data.annotation import Gene, Transcript
from marlow.formats.gff_row import row_of

#: The type of the stand-in transcript of a gene that has none.
NO_TRANSCRIPT = "gene"


def bare_genes(lines: Iterable[str]) -> tuple[list[Gene], list[str]]:
    """The genes among these lines of GFF3, each with its rows; and the other lines."""
    found: list[tuple[Gene, list[str]]] = []
    owners: dict[tuple[str, str], list[str]] = {}
    rest: list[str] = []
    for line in lines:
        tags = (row := row_of(line)).attributes
        parents = (owners.get((row.seqid, name)) for name in tags.get("Parent", ()))
        rows = next(filter(None, parents), rest)
        if rows is rest and row.type.endswith("gene") and 0 <= row.span[0] < row.span[1]:
            name = row.tags.get("ID") or row.tags.get("gene_id") or f"{row.seqid}:{row.span[0] + 1}"
            whole = Transcript(name, untranslated=(row.span,), type=NO_TRANSCRIPT)
            pseudo = "pseudogene" if row.type == "pseudogene" or "pseudo" in tags else None
            gene = Gene(
                name,
                row.seqid,
                "-" if row.strand == "-" else "+",
                (whole,),
                pseudo,
                biotype=pseudo or NO_TRANSCRIPT,
                attributes=tags,
            )
            found.append((gene, rows := []))
        rows.append(line)
        if rows is not rest and "ID" in row.tags:
            owners[row.seqid, row.tags["ID"]] = rows
    return [gene.with_rows(rows) for gene, rows in found], rest
