"""The GFF3 attributes that NCBI's table2asn needs."""

import re

from marlow.data.annotation import Gene
from marlow.errors import MarlowError

_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9]{2,11}")


def check_prefix(prefix: str | None) -> None:
    """Refuse a locus tag prefix that NCBI would not have assigned."""
    if prefix is not None and not _PREFIX.fullmatch(prefix):
        raise MarlowError(
            f"a locus tag prefix is 3 to 12 letters and digits, a letter first; not '{prefix}'"
        )


def product_tags(locus_tag: str, isoform: int, gene: Gene) -> str:
    """For an mRNA and its CDS. The prefix serves as the submitter's database name."""
    name = f"gnl|{locus_tag.partition('_')[0]}|{locus_tag}"
    holders = gene.transcripts[isoform - 1].attributes, gene.attributes
    is_named = any(tag in tags for tags in holders for tag in ("product", "description"))
    product = "" if is_named else ";product=hypothetical protein"
    return f";transcript_id={name}.t{isoform};protein_id={name}.p{isoform}{product}"
