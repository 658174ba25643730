"""Product names in the form that NCBI asks for, from FASTA headers and profiles' descriptions."""

import re
from collections.abc import Sequence
from itertools import takewhile

from marlow.formats.annotation.insdc_words import as_ascii

#: NCBI queries a longer name.
_LONGEST = 100
_PUTATIVE = "putative "
#: Where a header with fields has the name. The first that is there decides.
_FIELDS = [
    re.compile(pattern)
    for pattern in [
        r"RecName: Full=([^;]*)",  # NCBI's copy of Swiss-Prot
        r"\[protein=(.*?)\](?= \[|$)",  # NCBI's translated CDS
        r'"description": ?"([^"]+)"',  # OrthoDB
        r'"og_name": ?"([^"]+)"',
        r" description:(.*)",  # Ensembl
        r'[ |](?:gene_)?product="?([^"|]*)',  # VEuPathDB, WormBase
        r"\| Symbols:[^|]*\|([^|]*)",  # TAIR
        r"^\S+ (.*)",
    ]
]
#: What follows a name: the fields of UniProt and others, or NCBI's organism and further headers.
_TAIL = re.compile(
    r"(^| )(\w+=|(gene|chromosome|scaffold):|pep[ :]|\[(\w+=|Source:)).*"
    r"|(^| )\[(\[\w+\]|[A-Z][a-z]{3}|[A-Za-z]+\.? )[^][]*\]$| \([A-Z][a-z]+ [a-z]+\)$"
)
#: A name is words. Other signs, and `key:value`, are those of fields that were not understood.
_WORDS = re.compile(r"([A-Za-z0-9 ()\[\],.'+/-]|->|(?<!type):(?=[A-Za-z(]|\d\D*[A-Za-z]{4}))*")
_SAYS_NOTHING = re.compile(
    r"hypothetical|uncharacteri[sz]ed|unnamed|unknown|unassigned|predicted (protein|gene)"
    r"|pseudogene|dubious|similar to|open reading frame|, mrna$"
    r"|\b(cdna|clone|contig|shotgun|wgs|genomic|unplaced)\b"
    r"|^(putative |conserved |expressed |novel |domain-containing )*"
    r"(protein|gene|orf ?\w*|)(-like protein)?( \d+)?$",
    re.IGNORECASE,
)
#: Locus tags, clones and accessions belong to the other species.
_IDENTIFIER = (
    r"[A-Za-z0-9]+_\w*\d[\w.-]*|Y[A-P][LR]\d{3}[WCwc](-[A-Za-z])?p?|C\w{1,2}orf\d+\w*"
    r"|(?i:si|zgc):\S+"
    r"|(?!DUF|UPF)[A-Za-z][\w.]*\d{4}[\w.-]*|(C\w*\d|SP[A-Z]{2}|[A-Z]\d\d[A-Z])\w*\.\d+c?"
)
#: A place in the source's cells, which a sequence's likeness says little about.
_PLACE = r"mitochondri|chloropl|cytopl|cytosol|peroxis|plastid|[a-z]+oplast|organell|gly[cox]+y?som"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^((PREDICTED|LOW QUALITY PROTEIN|MULTISPECIES|MAG|TPA\w*|Cluster): )+", ""),
        (r"(?i)^(isoform .*? of|truncated) ", ""),
        (
            r"(?i) ?[(\[](fragments?|EC[ :][^])]*|plasmid|mitochondrion|chloroplast"
            r"|\d+ copies)[])]",
            "",
        ),
        (rf"(?i), ({_PLACE}).*", ""),
        (
            r"(?i),? ((isoform|transcript variant) [^\s,]+|precursor\b|(partial|fragment)$)"
            r"|, expressed$",
            "",
        ),
        (rf"(?<![^\s(])({_IDENTIFIER})(/({_IDENTIFIER}))*(?![^\s,)])", ""),
        (r"(?i)^((probable|possible|potential|predicted|putative|likely) )+", _PUTATIVE),
        (r"(?i)^(.*), putative$", rf"{_PUTATIVE}\1"),
        (r"(?i)^homolog(ue)? of ", _PUTATIVE),
        (r"(?i)( protein)?[ -](homolog|ortholog|paralog)(ue)?$", "-like"),
        (r"(?i)( protein)?[ -](homolog|ortholog|paralog)(ue)?\b", "-like protein"),
        (r"(?i)(-like)+$", "-like protein"),
        (r"(?i)^(protein .*-like) protein$", r"\1"),
        (r"(?i)\b(domain|repeat|motif|fold)s?$", r"\1-containing protein"),
        (r"(?i)(family|binding|containing|related|associated|finger|barrel)$", r"\1 protein"),
        (r"(?i)\bgene (protein|product)$", "protein"),
        (r"(?i)\bprotein protein\b", "protein"),
        (r"([Ss])ulph", r"\1ulf"),
        (r"([Hh])aem", r"\1em"),
        (r"([Tt])umour", r"\1umor"),
        (r"isation\b", "ization"),
        (r"_|(?<=\d);(?=\d)", "-"),
        (r"(\(\s*\)|\[\s*\]| )+", " "),
        (r" (?=,|-like)|^[ ,.:'+/>-]+|[ ,.:/-]+$", ""),
        (r"\[([^][]*)\]$", r"(\1)"),  # NCBI takes a last bracket for an organism.
    ]
]
#: A word whose capital is only that of a sentence or a title. `Ras` and `RecA` keep theirs.
_CAPITALISED = r"(?!Golgi|Rieske|Holliday|Fanconi|Rossmann|Willebrand)[A-Z][a-z]{3,}\b"
_FIRST_WORD = re.compile(rf"^((?:putative )?(?:[\dA-Z,']+-)*)({_CAPITALISED})")
_PART = re.compile(r",? \(?[NC][- ]termin(al|us)\b.*|,? (central|middle) .*", re.IGNORECASE)
_UNKNOWN_FAMILY = re.compile(r"\b(DUF|UPF)\d+")
#: Where UniProt, NCBI, Ensembl, WormBase and TAIR have the gene's symbol.
_SYMBOL_FIELD = re.compile(r"(?: GN=| \[gene=| gene_symbol:| locus=|\| Symbols: )([^\s,|\]]+)")
#: What a spreadsheet makes of SEPT2 and its like.
_DATE = r"(Feb|Mar|Apr|Sep|Oct|Nov|Dec)-\d\d"
_SYMBOL = re.compile(
    rf"(?!(?:{_IDENTIFIER}|{_DATE}|(?i:orf)\d.*)$)[A-Za-z][A-Za-z0-9.'()-]{{1,11}}"
)
#: What tells the members of a family apart. Subunits and the like are numbered but unrelated.
_MEMBERS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(-like protein) (?![a-z]+ase\b).*", r"\1"),
        (r"(?<=\d)[A-Za-z]?-like( protein)?$", ""),
        (
            r",? (member|type|isozyme|isoform|class|group) \w{1,4}$| [a-z]+ type$| \w+ (iso)?form$",
            "",
        ),
        (r"((?:subunit|chain|ribosomal protein|histone) \S+?)(-\d+| \d+|-[A-Z])$", r"\1"),
        (r"(protein [ueb][LS]\d+[cm]?)[A-Ft-z]$|(histone H\w+)\.\d+$", r"\1\2"),
        (r"(ase [A-Z])\d\d+$|([a-z]-[A-Z])\d+(-\d+)?$", r"\1\2"),
        (r"((?:alpha|beta|gamma) (?:subunit|chain)) \d+$", r"\1"),
        (r"\b(alpha|beta|gamma)-\d+[A-Z]?\b(?![,-])", r"\1"),
        (r"(?<!subunit)(?<!chain)(?<!component)[ -]\d[\dA-Za-z.-]{0,5}$", ""),
        (r"(?<!subunit)(?<!ribosomal protein)( [A-Za-z]{3,})\d[\dA-Za-z.-]*$", r"\1"),
        (r"-[A-Z][a-z]{1,3}\d+[a-z]?$|(?<!subunit)(?<!chain) \w+-([A-Z]|[IVX]+)$", ""),
        (r"^((?:protein )?[A-Z]{3,})\d+[A-Za-z]?$", r"\1"),
    ]
]
_AROUND_FAMILY = re.compile(
    rf"^({_PUTATIVE})?(protein (?![a-z]+ase\b))?|( (sub|super)?(?i:family))?( protein)?$"
)
#: A name up to the noun that gives its kind, as `RNA helicase` in `RNA helicase DbpA`.
_TO_KIND = re.compile(
    r"(?i).*(\wase|\b(protein|factor|\w+porter|receptor|channel|inhibitor|activator"
    r"|subunit|chain))(?= |,|$)"
)


def product_of_header(header: str) -> str:
    """The name in a FASTA header. Empty if it has none that says anything."""
    header = " ".join(header[:1000].partition("\1")[0].split())
    field = next(filter(None, (each.search(header) for each in _FIELDS)), None)
    return cleaned(_TAIL.sub("", field[1].strip())) if field else ""


def symbol_of_header(header: str) -> str:
    """The gene's symbol in a FASTA header, or nothing."""
    field = _SYMBOL_FIELD.search(header[:1000].partition("\1")[0])
    return as_symbol(field[1]) if field else ""


def as_symbol(text: str) -> str:
    """Nothing for a locus tag, which databases give where a gene has no symbol."""
    return text if _SYMBOL.fullmatch(text[:100]) else ""


def family_of(product: str) -> str:
    """The name of a relative of this protein: `myrosinase family protein` for `myrosinase 4`."""
    stem = _AROUND_FAMILY.sub("", _unnumbered(product))
    is_broad = stem.endswith(("-containing", "-like", "-related", "somal"))
    name = f"{stem} protein" if is_broad else f"{stem} family protein"
    return name if cleaned(stem) and len(name) <= _LONGEST else ""


def common_family(products: Sequence[str]) -> str:
    """The family of all these proteins, or nothing. A name's last words are its most general."""
    families = [family_of(each) for each in products]
    if len({each.lower() for each in families}) == 1:
        return families[0]
    kinds = [found[0].split() if (found := _TO_KIND.match(x)) else [] for x in products]
    backwards = zip(*map(reversed, kinds), strict=False)
    shared = takewhile(lambda words: len({word.lower() for word in words}) == 1, backwards)
    name = " ".join(reversed([words[0] for words in shared]))
    # A domain says more than `synthase`, `binding protein` or `large subunit`.
    is_vague = " " not in re.sub(r"^putative | (family )?(protein|subunit|chain)$", "", name)
    return "" if is_vague else family_of(cleaned(name))


def is_numbered(product: str) -> bool:
    """Whether it says which member of a family the protein is."""
    return _unnumbered(product) != product


def _unnumbered(product: str) -> str:
    for pattern, replacement in _MEMBERS:
        product = pattern.sub(replacement, product, count=1)
    return product


def product_of_domain(name: str, description: str) -> str:
    """The name of a protein of which only this domain is known. Empty if there is no fit one."""
    if family := _UNKNOWN_FAMILY.search(f"{name} {description}"):
        return f"{family[0]} domain-containing protein"
    text = re.sub(r" \([^()]*\)", "", _PART.sub("", description[:1000])).partition(", ")[0]
    # A description that is a phrase, such as "domain found in X", makes no name.
    text = "" if re.search(r"(?i)\b(of|in|with)\b", text) else text.rstrip(".-")
    text = re.sub(rf"\b{_CAPITALISED}", lambda word: word[0].lower(), text)
    for each in (text, name[:1000]):
        stem = re.sub(r"(?i)( (region|protein)s?)*( (sub)?domains?\b.*)?$", "", each)
        is_whole = re.search(r"(?i)(family|repeats?|motif|fold)$", stem)
        if stem and (product := cleaned(stem if is_whole else f"{stem} domain")):
            return product
    return ""


def cleaned(name: str) -> str:
    """Without what is true only of the source, and what NCBI's discrepancy report objects to."""
    name = as_ascii(name[:1000])
    for pattern, replacement in _REWRITES:
        name = pattern.sub(replacement, name)
    is_balanced = all(name.count(left) == name.count(right) for left, right in ("()", "[]"))
    if _SAYS_NOTHING.search(name) or not (
        is_balanced and _WORDS.fullmatch(name) and re.search("[A-Za-z]{2}", name)
    ):
        return ""
    name = _FIRST_WORD.sub(lambda word: word[1] + word[2].lower(), name)
    return name if len(name) <= _LONGEST else ""
