"""Writing files that are read by position: compressed in blocks, and indexed by htslib."""

from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

from marlow.formats.fasta import fasta_blocks
from marlow.formats.staging import replacing

#: The last base that a .tbi index can reach. Not every browser reads the .csi that goes further.
_TBI_REACH = 1 << 29


def index_suffix(genome: Mapping[str, bytes]) -> str:
    """That of the tracks on this genome."""
    return ".csi" if any(len(each) >= _TBI_REACH for each in genome.values()) else ".tbi"


def write_indexed_genome(genome: Mapping[str, bytes], path: Path) -> None:
    """FASTA, with `path`.fai and `path`.gzi. An empty sequence cannot be indexed."""
    import pysam

    with (
        replacing(path) as fasta,
        replacing(Path(f"{path}.fai")) as fai,
        replacing(Path(f"{path}.gzi")) as gzi,
    ):
        blocks = (text for each in genome.items() if each[1] for text in fasta_blocks(*each))
        _compress(map(str.encode, blocks), fasta)
        try:  # As bytes, since a folder's name need not be UTF-8.
            pysam.faidx(bytes(fasta), "--fai-idx", bytes(fai), "--gzi-idx", bytes(gzi))  # type: ignore[arg-type]
        except pysam.utils.SamtoolsError as error:  # Its input is our own, so the disk is at fault.
            raise OSError(str(error)) from error


def write_indexed_rows(rows: Iterable[str], path: Path, suffix: str, *, gff: bool) -> None:
    """Lines of GFF3, or else of BED, sorted within each sequence; their index has this `suffix`."""
    import pysam

    rest = iter(rows)
    with replacing(path) as table, replacing(Path(f"{path}{suffix}")) as index:
        _compress(iter(lambda: "".join(islice(rest, 10_000)).encode(), b""), table)
        pysam.tabix_index(
            str(table), True, preset="gff" if gff else "bed", index=str(index), csi=suffix == ".csi"
        )


def _compress(blocks: Iterable[bytes], path: Path) -> None:
    from pysam import BGZFile

    # The usual level takes several times as long on DNA, and saves little.
    with BGZFile(str(path), "wb1", None) as stream:  # type: ignore[arg-type]
        for block in blocks:
            stream.write(block)
