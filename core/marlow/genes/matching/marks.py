"""The attributes that say which gene of another annotation a gene was carried over from."""

from marlow.data.annotation import Gene
from marlow.formats.annotation.gff3_output import values_of

LIFTED_FROM, EXTRA_COPY = "lifted_from", "extra_copy"


def mark_of(gene: Gene, tag: str) -> str:
    """Empty if it has none."""
    if gene.rows and not any(tag in row for row in gene.rows[:2]):  # Attributes are slow to parse.
        return ""
    return "".join(values_of(gene.attributes.get(tag, ())))
