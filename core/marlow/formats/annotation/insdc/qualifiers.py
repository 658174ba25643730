"""What annotation tools state in attributes, as INSDC's qualifiers. What has none is named."""

import re
from collections import defaultdict
from dataclasses import replace

from marlow.data.annotation import Attributes, Gene
from marlow.formats.annotation.gff3_output import MAIN_TAG, SOURCE, values_of
from marlow.formats.annotation.insdc.vocabulary import DATABASES, EXCEPTIONS, PSEUDOGENES, as_ascii

#: Many tools put a running number or their own name where others put a gene's symbol.
_SYMBOL = r"(?!(?:g|gene|t|mrna|rna)[-_.]?\d|.*(?:\d{5}|\.[gt]\d))([a-z][\w.'()-]{1,11})"
_EC = r"(\d(?:\.(?:\d+|-)){0,2}(?:\.(?:n?\d+|-))?)"
_INFERENCE = (
    r"((?:(?:COORDINATES|DESCRIPTION|EXISTENCE):)?(?:ab initio prediction|alignment|profile"
    r"|(?:nucleotide|protein) motif|similar to [\w ,]*sequence[\w ,]*)(?: ?\(same species\))?:.+)"
)
_REFERENCES = "Dbxref dbxref db_xref Ontology_term"
#: Attributes, the form of a value, and its qualifier. The first line that fits a value has it.
_RULES = [
    ("gene gene_name symbol gene_symbol", "(.+)", "gene"),
    ("Name", _SYMBOL, "gene"),
    ("gene_synonym", "(.+)", "gene_synonym"),
    ("Alias", _SYMBOL, "gene_synonym"),
    ("product", "(.+)", "product"),
    ("gene_product", r"rank=1;term=([^;]+);.*", "product"),  # Apollo's.
    ("description", r"([^;]{1,100}?)(?: \[Source:.*)?", "product"),
    ("EC_number ec_number eC_number", f"(?:EC:? ?)?{_EC}", "EC_number"),
    (_REFERENCES, f"EC:{_EC}", "EC_number"),
    (_REFERENCES, rf"((?:{'|'.join(DATABASES)}):\S+)", "db_xref"),
    ("go_annotations", r"rank=\d+;aspect=\w+;term=(GO:\d+);(?!.*negate=true).*", "db_xref"),
    *(
        (tag, r"(.*\|(?:GO:)?\d{7}\|.*)", tag)
        for tag in ("go_function", "go_process", "go_component")
    ),
    ("inference", _INFERENCE, "inference"),
    ("exception", f"({'|'.join(EXCEPTIONS)})", "exception"),
    (
        "gene_biotype biotype",
        rf"(?:\w+_)?({'|'.join(sorted(PSEUDOGENES))})_pseudogene",
        "pseudogene",
    ),
    ("inframe_stop_codon", "(true)", "pseudo"),  # Liftoff's.
    *((tag, "(.+)", tag) for tag in ("function", "experiment", "standard_name", "old_locus_tag")),
    # NCBI adds cross-references to its own sequences, and rejects them in a submission.
    (
        f"Note note description inference exception {_REFERENCES}",
        "(?!(?:genbank|gi|refseq):)(.+)",
        "note",
    ),
]
_BY_TAG = {
    tag: [(re.compile(form, re.I | re.S), to) for own, form, to in _RULES if tag in own.split()]
    for tags, _, _ in _RULES
    for tag in tags.split()
}
_SPELLINGS = {word.lower(): word for word in (*DATABASES, *EXCEPTIONS)}
#: These have one value, in which GFF3 may have left commas unescaped.
_UNSPLIT = {"product", "description", "gene_product"}
#: The writers read these as they are.
_AS_THEY_ARE = {"locus_tag", "protein_id", "transcript_id", "transl_except", "translation"}
_AS_THEY_ARE |= {"anticodon", "isotype", "ncRNA_class", "pseudogene", "ribosomal_slippage"}
#: The features' keys and locations say the same.
_STRUCTURAL = {"ID", "Parent", "gene_id", "exon_number", "exon_id", MAIN_TAG, "gbkey", "pseudo"}
_STRUCTURAL |= {"partial", "start_range", "end_range", "transl_table", "trans_splicing"}
_STRUCTURAL |= {"biotype", "gene_biotype", "transcript_biotype", "gene_type", "transcript_type"}
#: Marlow's own scores and labels.
_OUR_OWN = {"family", "bit_score", "domains", "flags", "support"}
_STRUCTURAL_ROW = re.compile(
    r"(?i).*(gene|rna|transcript|exon|utr|intron|_frameshift)|cds|st(art|op)_codon.*|selenocysteine"
)
_UNNAMED = re.compile("(?i)$|(hypothetical|unknown) protein")
_TAG = re.compile(r"[\t;] ?([^\t;=]+)=[^;\n]")


def in_insdc_terms(gene: Gene) -> tuple[Gene, set[str]]:
    """The gene with qualifiers for attributes, and the attributes and rows that are left out."""
    holders = [gene.attributes, *(each.attributes for each in gene.transcripts)]
    names = {gene.id, *(each.id for each in gene.transcripts)}
    names.update(tag for each in holders for tag in values_of(each.get("locus_tag", ())))
    # Our RNAs are named after their families, and tRNAscan-SE's after their places.
    if "isotype" in gene.attributes or any("family" in each for each in holders):
        names.update(values_of(gene.attributes.get("Name", ())))
    own, lost = _qualifiers(gene.attributes, names)
    isoforms = []
    for each in gene.transcripts:
        qualifiers, more = _qualifiers({**each.attributes, "Name": ()}, names)
        # A transcript's name is as a rule an ID, or its gene's with a number.
        stems = *names, *gene.attributes.get("Name", ()), *qualifiers.get("transcript_id", ())
        if not all(name.startswith(stems) for name in values_of(each.attributes.get("Name", ()))):
            lost.add("Name")
        product = "".join(qualifiers.get("product") or own.get("product", ()))
        if enzymes := [*qualifiers.pop("EC_number", ()), *own.get("EC_number", ())]:
            if each.cds and not _UNNAMED.match(product):
                qualifiers["EC_number"] = enzymes
            else:
                lost.add("EC_number without a protein's name")
        isoforms.append(replace(each, attributes=qualifiers))
        lost |= more
    lost |= set(_TAG.findall("".join(gene.rows))).difference(*holders, ["Name"])
    kinds = {row.split("\t", 3)[2] for row in gene.rows}
    lost |= {f"{kind} rows" for kind in kinds if not _STRUCTURAL_ROW.fullmatch(kind)}
    lost -= _STRUCTURAL | _AS_THEY_ARE | (_OUR_OWN if gene.source in ("", SOURCE) else set())
    return replace(gene, transcripts=tuple(isoforms), attributes=own), lost


def _qualifiers(attributes: Attributes, names: set[str]) -> tuple[dict[str, list[str]], set[str]]:
    """`names` are the gene's IDs, which are no symbols."""
    found: dict[str, list[str]] = defaultdict(list)
    lost = attributes.keys() - _BY_TAG.keys()
    for tag in _AS_THEY_ARE.intersection(attributes):
        found[tag] += values_of(attributes[tag])
    for tag in (tag for tag in _BY_TAG if tag in attributes):
        values = values_of(attributes[tag])
        values = [",".join(values)] if tag in _UNSPLIT else values
        for value in ",".join(values).split(",") if tag == "exception" else values:
            if value.strip('" ') and not (tag in ("Name", "Alias") and value in names):
                # InterProScan quotes its cross-references.
                value = value.strip('" ' if tag in _REFERENCES.split() else " ")
                qualifier, text = _placed(tag, value, found)
                if qualifier and text not in found[qualifier]:
                    found[qualifier].append(text)
                if not qualifier or as_ascii(text).count("?") > text.count("?"):
                    lost.add(tag)
    return dict(found), lost


def _placed(tag: str, value: str, found: Attributes) -> tuple[str, str]:
    """The qualifier of a value, if any, and its text there. There is one product."""
    for form, qualifier in _BY_TAG[tag]:
        if not (fit := form.fullmatch(value)):
            continue
        if qualifier in ("db_xref", "exception"):
            word, colon, rest = fit[1].partition(":")
            return qualifier, _SPELLINGS[word.lower()] + colon + rest
        if qualifier == "EC_number":
            return qualifier, fit[1] + ".-" * (3 - fit[1].count("."))
        if qualifier == "pseudo":
            return qualifier, "true"
        if qualifier != "product" or found.get("product", [fit[1]]) == [fit[1]]:
            return qualifier, fit[1]
    return "", ""
