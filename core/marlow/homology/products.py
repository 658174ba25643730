"""Product names in the form that NCBI asks for, from FASTA headers and profiles' descriptions."""

import re
import unicodedata

#: NCBI queries a longer name.
_LONGEST = 100
_PUTATIVE = "putative "
#: Where a header has the name: NCBI's copy of Swiss-Prot, NCBI's translated CDS, and Ensembl.
_FIELD = re.compile(r"RecName: Full=([^;]*)|\[protein=(.*?)\](?= \[|$)| description:(.*)")
#: What follows a name: the fields of UniProt and others, or NCBI's organism and further headers.
_TAIL = re.compile(
    r"(^| )(\w+=|(gene|chromosome|scaffold):|pep[ :]|\[(\w+=|Source:)).*"
    r"|(^| )\[(\[\w+\]|[A-Z][a-z]{3}|[A-Za-z]+\.? )[^][]*\]$"
)
_SAYS_NOTHING = re.compile(
    r"hypothetical|uncharacteri[sz]ed|unnamed|unknown|unassigned|predicted protein|pseudogene"
    r"|dubious|^(putative |conserved |expressed |domain-containing )*"
    r"(protein|orf ?\w*|)(-like protein)?$",
    re.IGNORECASE,
)
#: Locus tags, clones and accessions belong to the other species.
_IDENTIFIER = (
    r"[A-Za-z0-9]+_\w*\d[\w.]*|At[1-5CM]g\d{5}|Y[A-P][LR]\d{3}[WC](-[A-Z])?|C\w{1,2}orf\d+\w*"
    r"|(?!DUF|UPF)[A-Za-z]+\d{4,}[\w.]*|C\w*\d\w*\.\d+c?"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^((PREDICTED|LOW QUALITY PROTEIN|MULTISPECIES|MAG|TPA\w*): )+", ""),
        (r"(?i) ?\((fragments?|EC [^)]*|plasmid|mitochondrion|chloroplast|\d+ copies)\)", ""),
        (r"(?i),? (isoform \S+|transcript variant \S+|partial$|precursor\b|fragment$)", ""),
        (r", (mitochondri|chloropl|cytopl|cytosol|peroxis|plastid|amylopl|organell|glyoxy).*", ""),
        (rf"(?<!\S)({_IDENTIFIER})(/({_IDENTIFIER}))*(?![^\s,])", ""),
        (r"(?i)^((probable|possible|potential|predicted|putative|likely) )+", _PUTATIVE),
        (r"(?i)^(.*), putative$", rf"{_PUTATIVE}\1"),
        (r"(?i)^(similar to|homolog(ue)? of) ", _PUTATIVE),
        (r"(?i)( protein)?[ -](homolog|ortholog|paralog)(ue)?$", "-like"),
        (r"(?i)( protein)?[ -](homolog|ortholog|paralog)(ue)?\b", "-like protein"),
        (r"(?i)(-like)+$", "-like protein"),
        (r"(?i)^(protein .*-like) protein$", r"\1"),
        (r"(?i)\b(domain|repeat|motif|fold)s?$", r"\1-containing protein"),
        (r"(?i)(family|binding|containing|related|associated|finger|barrel)$", r"\1 protein"),
        (r"(?i)\bgene\b( protein| product)?", "protein"),
        (r"(?i)\bprotein protein\b", "protein"),
        (r"(?i)^truncated ", ""),
        (r"([Ss])ulph", r"\1ulf"),
        (r"([Hh])aem", r"\1em"),
        (r"([Tt])umour", r"\1umor"),
        (r"isation\b", "ization"),
        (r"_", "-"),
        (r"[^A-Za-z0-9 ()\[\],.:'+/>-]|\(\s*\)|\[\s*\]", " "),
        (r"(?<!-)>", " "),
        (r" +", " "),
        (r" (?=,|-like)|^[ ,.:'+/>-]+|[ ,.:/-]+$", ""),
        (r"\[([^][]*)\]$", r"(\1)"),  # NCBI takes a last bracket for an organism.
    ]
]
_GREEK = re.compile("[\u03b1-\u03c9]")
#: A word whose capital is only that of a sentence or a title. `Ras` and `RecA` keep theirs.
_CAPITALISED = r"(?!Golgi|Rieske|Holliday|Fanconi|Rossmann|Willebrand)[A-Z][a-z]{3,}\b"
_FIRST_WORD = re.compile(rf"^((?:putative )?(?:[\dA-Z,']+-)*)({_CAPITALISED})")
_PART = re.compile(r",? \(?[NC][- ]termin(al|us)\b.*|,? (central|middle) .*", re.IGNORECASE)
_UNKNOWN_FAMILY = re.compile(r"\b(DUF|UPF)\d+")


def product_of_header(header: str) -> str:
    """The name in a FASTA header. Empty if it has none that says anything."""
    header = " ".join(header[:1000].partition("\1")[0].split())
    field = _FIELD.search(header)
    text = field[field.lastindex or 0] if field else header.partition(" ")[2]
    return cleaned(_TAIL.sub("", text))


def product_of_domain(name: str, description: str) -> str:
    """The name of a protein of which only this domain is known. Empty if there is no fit one."""
    if family := _UNKNOWN_FAMILY.search(f"{name} {description}"):
        return f"{family[0]} domain-containing protein"
    text = re.sub(r" \([^()]*\)", "", _PART.sub("", description[:1000])).partition(", ")[0]
    # A description that is a phrase, such as "domain found in X", makes no name.
    text = "" if re.search(r"(?i)\b(of|in|with)\b", text) else text.rstrip(".")
    text = re.sub(rf"\b{_CAPITALISED}", lambda word: word[0].lower(), text)
    for each in (text, name[:1000]):
        stem = re.sub(r"(?i)( (region|protein)s?)*( (sub)?domains?\b.*)?$", "", each)
        is_whole = re.search(r"(?i)(family|repeats?|motif|fold)$", stem)
        if stem and (product := cleaned(stem if is_whole else f"{stem} domain")):
            return product
    return ""


def putative(product: str) -> str:
    return _PUTATIVE + product.removeprefix(_PUTATIVE)


def cleaned(name: str) -> str:
    """Without what is true only of the source, and what NCBI's discrepancy report objects to."""
    name = _GREEK.sub(lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), name)
    name = re.sub("[\u2010-\u2015]", "-", name).replace("\u2032", "'")
    name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    for pattern, replacement in _REWRITES:
        name = pattern.sub(replacement, name)
    is_balanced = all(name.count(left) == name.count(right) for left, right in ("()", "[]"))
    if _SAYS_NOTHING.search(name) or not re.search("[A-Za-z]{2}", name) or not is_balanced:
        return ""
    name = _FIRST_WORD.sub(lambda word: word[1] + word[2].lower(), name)
    return name if len(putative(name)) <= _LONGEST else ""
