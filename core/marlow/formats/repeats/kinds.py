"""The many spellings of a repeat's class and superfamily, brought to RepeatMasker's."""

import re
from functools import lru_cache

from marlow.data.repeats import SATELLITE, SIMPLE, UNCLASSED

LOW_COMPLEXITY = "Low_complexity"
#: The classes of tandem repeats, and those of transposons.
TANDEM = SATELLITE, SIMPLE, LOW_COMPLEXITY
_MOBILE = "LTR", "LINE", "PLE", "SINE", "DNA", "RC", "Retroposon"
#: Each kind, and what else EDTA, TAIR, Repbase or the Sequence Ontology calls it.
_SPELLINGS = {
    "LTR": "LTR_retrotransposon",
    "LTR/Gypsy": "RLG Ty3 Gypsy_LTR_retrotransposon",
    "LTR/Copia": "RLC Ty1 Copia_LTR_retrotransposon",
    "LTR/Pao": "RLB BEL Bel_Pao",
    "LTR/ERV": "RLE Endogenous_retrovirus",
    "LTR/ERV1": "",
    "LTR/ERVK": "ERV2",
    "LTR/ERVL": "ERV3",
    "LTR/DIRS": "",
    "LINE": "LINE_element Non-LTR_retrotransposon",
    "LINE/L1": "RIL",
    **{f"LINE/{name}": "" for name in ("L2", "CR1", "RTE", "R1", "R2", "Jockey", "Tad1")},
    "PLE": "Penelope",
    "SINE": "SINE_element RathE1_cons RathE2_cons RathE3_cons",
    "SINE/Alu": "SINE1/7SL",
    "SINE/tRNA": "SINE2/tRNA",
    "SINE/5S": "SINE3/5S",
    "DNA": "MITE TIR DNA_transposon terminal_inverted_repeat_element",
    "DNA/MULE-MuDR": "DTM MuDR MULE Mutator",
    "DNA/CMC-EnSpm": "DTC CACTA EnSpm En-Spm EnSpm/CACTA",
    "DNA/hAT": "DTA",
    "DNA/PIF-Harbinger": "DTH Harbinger PIF_Harbinger Tourist",
    "DNA/TcMar": "DTT Mariner/Tc1 Tc1_Mariner Mariner Tc1 Pogo",
    "DNA/PiggyBac": "DTB",
    "DNA/Maverick": "Polinton",
    **{f"DNA/{name}": "" for name in ("P", "Merlin", "Transib", "Kolobok", "Sola", "Crypton")},
    "RC": "",
    "RC/Helitron": "DHH",
    "Retroposon": "",
    SATELLITE: "SAT MSAT satellite_DNA centromeric_repeat",
    SIMPLE: "Simple microsatellite",
    LOW_COMPLEXITY: "low_complexity_region",
    **dict.fromkeys(("tRNA", "rRNA", "snRNA", "scRNA", "srpRNA"), ""),
    UNCLASSED: "Unassigned Unspecified Unclassified repeat_region",
}
_KINDS = {
    spelling.lower(): kind
    # The classes come last, so that "tRNA" is the gene and not the SINE.
    for kind, others in sorted(_SPELLINGS.items(), key=lambda item: "/" not in item[0])
    for spelling in (kind, kind.rpartition("/")[2], *others.split())
}
_SIMPLE_NAME, _BIASED_NAME = re.compile(r"\([ACGT]+\)n"), re.compile(r"[ACGT]+[-_]rich")


@lru_cache(10_000)
def known_kind(text: str) -> str:
    """RepeatMasker's spelling of a kind, or nothing if the text names no known class."""
    text = text.replace("?", "").replace(" ", "_")
    if whole := _KINDS.get(text.lower()):
        return whole
    head, _, superfamily = text.partition("/")
    order, kind = _KINDS.get(head.lower(), ""), _KINDS.get(superfamily.lower(), "")
    if not order or "/" in order or kind == UNCLASSED or not superfamily:
        return order
    # EDTA counts Helitrons among the DNA transposons.
    is_within = kind.startswith(f"{order}/") or kind == "RC/Helitron"
    return kind if is_within else f"{order}/{superfamily}"


def standard_kind(kind: str) -> str:
    """As RepeatMasker would spell it: DNA/MULE-MuDR for MITE/DTM. A strange kind is kept."""
    return known_kind(kind) or kind


def class_of(kind: str) -> str:
    """Its class alone: LTR for LTR/unknown, and RC for DNA/Helitron."""
    return standard_kind(kind).partition("/")[0]


def has_superfamily(kind: str) -> bool:
    """Whether it is a transposon's, and known so well: not LTR/unknown, nor Satellite/centr."""
    order, _, superfamily = standard_kind(kind).partition("/")
    return order in _MOBILE and bool(superfamily)


def kind_by_name(name: str) -> str:
    """For a family of no stated kind. RepeatMasker names simple repeats for their bases."""
    if _SIMPLE_NAME.fullmatch(name):
        return SIMPLE
    return LOW_COMPLEXITY if _BIASED_NAME.fullmatch(name) else UNCLASSED
