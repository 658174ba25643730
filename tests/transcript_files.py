"""Perfect transcript evidence for known genes."""


def write_transcripts(folder, genes):
    """The path of a BED12 file with each gene's coding exons."""
    rows = []
    for gene in genes:
        (start, end), cds = gene.span, gene.main.cds
        sizes = ",".join(str(last - first) for first, last in cds)
        offsets = ",".join(str(first - start) for first, _ in cds)
        row = gene.seqid, start, end, gene.id, 0, gene.strand, start, end, 0, len(cds)
        rows.append("\t".join(map(str, (*row, sizes, offsets))) + "\n")
    (folder / "transcripts.bed").write_text("".join(rows))
    return folder / "transcripts.bed"
