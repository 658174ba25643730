"""Genes and RNA loci in one file, sorted as tabix needs."""

from marlow.formats.annotation.gff3_output import GFF3_HEADER
from marlow.formats.annotation.submission import as_rna_gene
from marlow.formats.authorship import write_sealed
from marlow.formats.files import FilePath, read_text


def merge_gff3(genes: FilePath, rna: FilePath | None, output: FilePath, prefix: str | None) -> None:
    """Merge Marlow's own files, keeping the order of sequences. `prefix` tags the RNA loci."""
    rows: dict[str, list[str]] = {}
    regions = []
    with read_text(genes) as stream:
        for line in stream:
            if line.startswith("##sequence-region"):
                regions.append(line)
            elif not line.startswith("#"):
                rows.setdefault(line.partition("\t")[0], []).append(line)
    if rna:
        with read_text(rna) as stream:
            for number, line in enumerate((row for row in stream if row[0] != "#"), 1):
                tagged = as_rna_gene(line, f"{prefix}_R{number:06}") if prefix else [line]
                rows.setdefault(line.partition("\t")[0], []).extend(tagged)
    with write_sealed(output) as merged:
        merged.writelines([GFF3_HEADER, *regions])
        for region in regions:  # The sort is stable, so parents stay before their children.
            own = rows.get(region.split(" ")[1], [])
            merged.writelines(sorted(own, key=lambda row: int(row.split("\t")[3])))
