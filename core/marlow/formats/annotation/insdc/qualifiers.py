"""What annotation tools state in attributes, as INSDC's qualifiers. What has none is named."""

import re
from typing import TypeAlias

from marlow.data.annotation import Attributes, Gene
from marlow.data.cds_exceptions import Recoded
from marlow.formats.annotation.exception_tags import EXCEPTION_TAGS, text_of
from marlow.formats.annotation.gff3_output import MAIN_TAG, SOURCE, values_of
from marlow.formats.annotation.insdc_words import DATABASES, PSEUDOGENES, as_ascii, spelled
from marlow.formats.gff_row import type_name
from marlow_kernels.gff_rows import attributes_in

#: One with an empty value is a flag.
Qualifiers: TypeAlias = list[tuple[str, str]]

#: Many tools put a running number or their own name where others put a gene's symbol.
_SYMBOL = r"(?!(?:g|gene|t|mrna|rna)[-_.]?\d|.*(?:\d{5}|\.[gt]\d))([a-z][\w.'()-]{1,11})"
_EC = r"(\d(?:\.(?:\d+|-)){0,2}(?:\.(?:n?\d+|-))?)"
_INFERENCE = (
    r"((?:(?:COORDINATES|DESCRIPTION|EXISTENCE):)?(?:ab initio prediction|alignment|profile"
    r"|(?:nucleotide|protein) motif|similar to [\w ,]*sequence[\w ,]*)(?: ?\(same species\))?:.+)"
)
_REFERENCES = "Dbxref dbxref db_xref Ontology_term"
_DEAD = f"({'|'.join(sorted(PSEUDOGENES))})"
_GO = ("go_function", "go_process", "go_component")
#: Attributes, the form of a value, and its qualifier. The first line that fits a value has it.
_RULES = [
    ("gene gene_name symbol gene_symbol", "(.+)", "gene"),
    ("Name", _SYMBOL, "gene"),
    ("Alias", _SYMBOL, "gene_synonym"),
    ("product", "(.+)", "product"),
    ("gene_product", r"rank=1;term=([^;]+);.*", "product"),  # Apollo's.
    ("description", r"([^;]{1,100}?)(?: \[Source:.*)?", "product"),
    ("EC_number ec_number eC_number", f"(?:EC:? ?)?{_EC}", "EC_number"),
    (_REFERENCES, f"EC:{_EC}", "EC_number"),
    (_REFERENCES, rf"((?:{'|'.join(DATABASES)}):\S+)", "db_xref"),
    ("go_annotations", r"rank=\d+;aspect=\w+;term=(GO:\d+);(?!.*negate=true).*", "db_xref"),
    *((tag, r"(.*\|(?:GO:)?\d{7}\|.*)", tag) for tag in _GO),
    ("inference", _INFERENCE, "inference"),
    ("pseudogene", _DEAD, "pseudogene"),
    ("gene_biotype biotype", rf"(?:\w+_)?{_DEAD}_pseudogene", "pseudogene"),
    ("inframe_stop_codon", "(true)", "note"),  # Liftoff's.
    ("parent_gene causes", "(.+)", "note"),
    *((t, "(.+)", t) for t in ("gene_synonym", "old_locus_tag", "standard_name", "experiment")),
    ("function", "(.+)", "function"),
    # NCBI adds cross-references to its own sequences, and rejects them in a submission.
    (f"Note note description inference {_REFERENCES}", "(?!(?:genbank|gi|refseq):)(.+)", "note"),
]
#: The words around a value.
_WORDED = {
    "inframe_stop_codon": "has a stop codon in its reading frame",
    "parent_gene": "similar to {}",
}
#: A pseudogene's `causes`. The last two tell how it arose, and would not stop it from working.
_CAUSES = {
    "frameshift": "nonfunctional due to frameshift",
    "inner_stop": "nonfunctional due to internal stop",
    "truncated": "nonfunctional due to truncation",
    "lost_introns": "lacks the introns of its parent",
    "poly_a_tail": "followed by a genomic poly(A) tract",
}
_BY_TAG = {
    tag: [(re.compile(form, re.I | re.S), to) for own, form, to in _RULES if tag in own.split()]
    for tags, _, _ in _RULES
    for tag in tags.split()
}
#: Wherever they were stated, these go to the gene, and these to the RNA or the protein.
_OF_GENE = {"gene", "gene_synonym", "old_locus_tag", "pseudogene"}
_OF_PRODUCT = {"product", "function", "EC_number", *_GO}
#: A feature has one of these. Any further one becomes another qualifier.
_FURTHER = {"gene": "gene_synonym", "product": "note", "pseudogene": "note"}
#: These have one value, in which GFF3 may have left commas unescaped.
_UNSPLIT = {"product", "description", "gene_product"}
#: The features say the same in their keys, their locations, or qualifiers of their own making.
_SAID = {"ID", "Parent", "gene_id", "exon_number", "exon_id", MAIN_TAG, "gbkey", "pseudo", "part"}
_SAID |= {"partial", "start_range", "end_range", "transl_table", "trans_splicing", *EXCEPTION_TAGS}
_SAID |= {"biotype", "gene_biotype", "transcript_biotype", "gene_type", "transcript_type"}
_SAID |= {"locus_tag", "protein_id", "transcript_id", "anticodon", "isotype", "ncRNA_class"}
_SAID |= {"pseudogene", "ribosomal_slippage", "artificial_location"}
#: Marlow's own scores and labels.
_OUR_OWN = {"family", "bit_score", "domains", "flags", "support", "lifted_from", "extra_copy"}
_SAID_ROW = re.compile(
    r"(?i).*(gene|rna|transcript|exon|utr|intron|_frameshift)|cds|st(art|op)_codon.*|selenocysteine"
)
_UNNAMED = re.compile("(?i)$|(hypothetical|unknown) protein")


def qualifiers_of(gene: Gene) -> tuple[Qualifiers, list[Qualifiers], set[str]]:
    """Those of the gene and of each isoform, and the attributes and rows that have none."""
    holders = [gene.attributes, *(each.attributes for each in gene.transcripts)]
    ids = {gene.id, *(each.id for each in gene.transcripts)}
    ids.update(text_of(each, "locus_tag") for each in holders if "locus_tag" in each)
    # Our RNAs are named after their families, and tRNAscan-SE's after their places.
    if "isotype" in gene.attributes or any("family" in each for each in holders):
        ids.update(values_of(gene.attributes.get("Name", ())))
    ninths = {row.rpartition("\t")[2] for row in gene.rows}  # Rows of one CDS are much alike.
    lost = {tag for each in ninths for tag in attributes_in(each)[0]}.difference(*holders, ["Name"])
    kinds = {type_name(row.split("\t", 3)[2]) for row in gene.rows}
    lost |= {f"{kind} rows" for kind in kinds if not _SAID_ROW.fullmatch(kind)}
    stated = _translated(gene.attributes, ids, lost)
    own, isoforms = [pair for pair in stated if pair[0] not in _OF_PRODUCT], []
    for each in gene.transcripts:
        found = _translated({**each.attributes, "Name": ()}, ids, lost)
        own += [pair for pair in found if pair[0] in _OF_GENE]
        found = [pair for pair in found if pair[0] not in _OF_GENE]
        found = _singly(found + [pair for pair in stated if pair[0] in _OF_PRODUCT])
        product = dict(found).get("product", "")
        if "EC_number" in dict(found) and (_UNNAMED.match(product) or not each.cds):
            lost.add("EC_number without a protein's name")
            found = [pair for pair in found if pair[0] != "EC_number"]
        isoforms.append(found)
        # A transcript's name is as a rule an ID, or its gene's with a number.
        stems = *ids, *gene.attributes.get("Name", ()), *each.attributes.get("transcript_id", ())
        if not all(name.startswith(stems) for name in values_of(each.attributes.get("Name", ()))):
            lost.add("Name")
        if text_of(each.attributes, "transl_except") and not each.excepted(Recoded):
            lost.add("transl_except without a place")
        if each.untranslated and not each.is_in_line(gene.strand):
            lost.add("UTRs of a trans-spliced gene")
    lost -= _SAID | _OUR_OWN if gene.source in ("", SOURCE) else _SAID
    return _singly(own), isoforms, lost


def _translated(attributes: Attributes, ids: set[str], lost: set[str]) -> Qualifiers:
    """The gene's `ids` are no symbols. Tags of which a value has no qualifier are `lost`."""
    found = []
    lost |= attributes.keys() - _BY_TAG.keys()
    for tag in filter(attributes.__contains__, _BY_TAG):
        for value in [text_of(attributes, tag)] if tag in _UNSPLIT else values_of(attributes[tag]):
            # InterProScan quotes its cross-references.
            value = value.strip('" ' if tag in _REFERENCES.split() else " ")
            if not value.strip('"') or (value in ids and tag in ("Name", "Alias")):
                continue
            fits = ((to, fit[1]) for form, to in _BY_TAG[tag] if (fit := form.fullmatch(value)))
            qualifier, text = next(fits, ("", ""))
            if qualifier in ("db_xref", "pseudogene"):
                word, colon, rest = text.partition(":")
                text = spelled(word) + colon + rest
            elif tag in _WORDED:
                text = _WORDED[tag].format(text)
            elif tag == "causes":
                text = _CAUSES.get(text, text)
            elif qualifier == "EC_number":
                text += ".-" * (3 - text.count("."))
            if not qualifier or as_ascii(text).count("?") > text.count("?"):
                lost.add(tag)
            found += [(qualifier, text)] if qualifier else []
    return found


def _singly(stated: Qualifiers) -> Qualifiers:
    """The first symbol is the gene's, and the first product the product."""
    first = {tag: text for tag, text in reversed(stated) if tag in _FURTHER}
    return [
        (tag if first.get(tag, text) == text else _FURTHER[tag], text)
        for tag, text in dict.fromkeys(stated)
        if (tag, text) != ("gene_synonym", first.get("gene"))
    ]
