"""Recognising the sequences of an assembly that are not nuclear: organelles and bacteria.

Losing a nuclear sequence is the worse mistake, so an odd composition or a lack of introns is never
enough. A sequence must say what it is, or show something that no nucleus has.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import UNKNOWN, Record, coded
from marlow.genes.lattice.grammar import Grammar, word_table
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import Chunk, Piece, Strand, with_reverse_strand
from marlow_kernels.genes import scanning

Origin: TypeAlias = Literal["mitochondrion", "plastid", "bacterium"]

#: Shorter sequences show too little, and are nuclear unless they are declared.
SHORTEST = 2000
#: Shorter ones have no room for an organelle.
SHORTEST_ORGANELLE = 5000
#: No organelle or bacterium is known to be longer.
LONGEST = 16_000_000
#: Past this, a sequence with an organelle's genes is more likely nuclear with a copy of them.
LONGEST_UNDECLARED_ORGANELLE = 1_000_000
#: Longer organelles are mostly spacers, so they do not look like bacteria.
LONGEST_DENSE_ORGANELLE = 300_000
#: With no more bases, there may be no nucleus to compare an organelle with.
SMALL_INPUT = 1_500_000
#: Long reading frames cover this share of a bacterium.
DENSE = 0.55
#: Of those, at least these shares are coupled to the next, or follow a ribosome binding site.
COUPLED_SHARE, BOUND_SHARE, FEWEST_SIGNS = 0.06, 0.12, 7
#: A longer sequence that shows neither is no bacterium, whatever its composition.
LONGEST_WITHOUT_SIGNS = 100_000
#: One composition fits a stretch clearly better than another if it gains this, in nats per base.
CLEAR_GAIN = 0.005

_NAMES: dict[Origin, str] = {
    "mitochondrion": r"(chr_?)?(m|mt)|(.*[_.|-])?(chr_?)?(mit|mito|mtdna|mitogenome|mitochondri"
    r"(on|a|al))([_.|-].*)?",
    "plastid": r"chr_?c|(chr_?)?(pt|cp)|(.*[_.|-])?(chr_?)?(pltd|cpdna|plastid|plastome|chloroplast"
    r"|apicoplast)([_.|-].*)?|.*_api_v\d+",
}
_DESCRIPTIONS: dict[Origin, str] = {
    "mitochondrion": r"\b(mitochondrion|mitogenome|mtdna|kinetoplast|location=mitochondrial"
    r"|mitochondrial[ _](genome|dna|chromosome|contig|scaffold|sequence))\b|^mitochondria?l?$",
    "plastid": r"\b(chloroplast|plastid|apicoplast|plastome|cpdna)"
    r"($|[,;\]]| (complete|genome|dna|chromosome|contig|scaffold|sequence)\b)",
}
_DENIAL = re.compile(r"\b(nuclear|numts?|nupts?|insertions?|no|non|not|without|removed|filtered)\b")
#: Where chromosomes are lettered, these are nuclear if the letter before them is there too.
_LETTER_BEFORE = {"m": "l", "c": "b"}
#: The best conserved peptides of proteins that only organelles encode.
_PEPTIDES: dict[Origin, dict[str, bytes]] = {
    "mitochondrion": {
        "cox1": rb"FGH[PS]EVY|W[AS]HHM[FY]",
        "cob": rb"GQMS[FHLY]W|PEWYF[LT]",
        "cox3": rb"WYWHFV|YWHFVD",
        "nad5": rb"AM..PTPVS",
        "cox2": rb"G[QA]C[SA]E[IL]CG",
        "atp6": rb"RL[AFGST][AS]N[ILM][ILMT][AS]GH",
    },
    "plastid": {
        "psaA": rb"CDGPGRGGTC",
        "psbA": rb"HNFPLDLA",
        "psbD": rb"AAEDPEFETF",
        "rbcL": rb"DFTKDDEN",
        "psbB": rb"WYRVHTV",
        "petB": rb"GYSLPWDQ",
    },
}
_WORD, _STRETCH, _STRETCHES = 4, 5000, 40
_SHORTEST_FRAME = 360


def foreign_sequences(entries: Callable[[], Iterable[tuple[Record, str]]]) -> dict[str, Origin]:
    """What each foreign sequence is. `entries` gives the records and their descriptions anew."""
    found: dict[str, Origin] = {}
    short_names = set()
    host, bacteria = np.zeros((2, 4**_WORD))
    for (name, letters), description in entries():
        if len(name) <= len("chr_m"):
            short_names.add(name.lower())
        if len(letters) <= LONGEST and (origin := _declared(name, description)):
            found[name] = origin
        elif len(letters) >= SHORTEST:
            sample = _sample(letters)
            if len(letters) <= LONGEST and _is_bacterial(sample):
                is_short = len(letters) <= LONGEST_DENSE_ORGANELLE  # Organelles were once bacteria.
                found[name] = (_by_peptides(letters, 3) if is_short else None) or "bacterium"
                bacteria += _word_counts(sample) * (found[name] == "bacterium")
            else:
                host += _word_counts(sample) * len(letters) / sum(map(len, sample))
    for name in [name for name in found if _is_lettered(name.lower(), short_names)]:
        del found[name]
    shortest = SHORTEST if bacteria.any() else SHORTEST_ORGANELLE
    for (name, letters), _ in entries():
        if name not in found and shortest <= len(letters) <= LONGEST_UNDECLARED_ORGANELLE:
            origin = _by_composition(letters, host, bacteria)
            if not origin and host.sum() <= 2 * SMALL_INPUT:  # Words count on both strands.
                origin = _by_spread(letters)
            if origin:
                found[name] = origin
    return found


def _declared(name: str, description: str) -> Origin | None:
    name, description = name.lower(), description.lower().strip()
    for origin, pattern in _NAMES.items():
        if len(name) < 200 and re.fullmatch(pattern, name):
            return origin
        if re.search(_DESCRIPTIONS[origin], description) and not _DENIAL.search(description):
            return origin
    return None


def _is_lettered(name: str, names: Collection[str]) -> bool:
    return name[-1] in _LETTER_BEFORE and name[:-1] + _LETTER_BEFORE[name[-1]] in names


def _sample(letters: bytes) -> list[bytes]:
    """Stretches from all along it, so that one inserted piece cannot decide for the whole."""
    count = min(max(len(letters) // _STRETCH, 1), _STRETCHES)
    step = len(letters) // count
    return [letters[i * step : i * step + min(step, 2 * _STRETCH)] for i in range(count)]


def _is_bacterial(sample: list[bytes]) -> bool:
    """It is dense in long frames, and these begin as only a prokaryote's do."""
    if sum(map(len, sample)) < FEWEST_SIGNS * 1000:  # It has a gene in each kilobase.
        return False
    frames, covered = _long_frames(sample)
    count = sum(map(len, frames.values()))
    if covered < DENSE or count < FEWEST_SIGNS:
        return False
    coupled = {each for strand, spans in frames.items() for each in _couplings(strand, spans)}
    bound, expected = set(), 0.0
    for strand, spans in frames.items():
        sites, by_chance = _ribosome_sites(strand, spans)
        bound.update(sites)
        expected += by_chance
    # Sets, because the copies of a tandem repeat or a transposon are not separate evidence.
    return len(coupled) >= max(FEWEST_SIGNS, COUPLED_SHARE * count) or len(bound) >= max(
        FEWEST_SIGNS, BOUND_SHARE * count + expected, 3 * expected
    )


def _long_frames(sample: list[bytes]) -> tuple[dict[Strand, NDArray[np.intp]], float]:
    """Each strand's, in order and without the shadows of longer ones; and the share they cover."""
    chunk = Chunk([Piece("", 0, b"".join(sample))], Grammar())
    covered = np.zeros(len(chunk), bool)
    kept: dict[Strand, list[tuple[int, int]]] = {strand: [] for strand in chunk.strands}
    frames = [
        (start, end, strand)
        for strand in chunk.strands
        for start, end in strand.reading_frames(_SHORTEST_FRAME).tolist()
    ]
    for start, end, strand in sorted(frames, key=lambda each: each[0] - each[1]):
        taken = (covered[::-1] if strand.reverse else covered)[start:end]
        if 2 * np.count_nonzero(taken) < end - start and strand.bases[start:end].max() < UNKNOWN:
            taken[:] = True
            kept[strand].append((start, end))
    spans = {strand: np.array(sorted(kept[strand]), np.intp).reshape(-1, 2) for strand in kept}
    return spans, float(covered.mean())


def _couplings(strand: Strand, frames: NDArray[np.intp]) -> Iterator[bytes]:
    """Where a stop codon overlaps the next gene's start, as in an operon's ATGA."""
    stops, starts = frames[:-1, 1], frames[1:, 0]
    for at in (stops - 1, stops - 4):
        is_start = word_table(("ATG", "GTG"))[strand.kmers(3)[at + 2]] > 0
        for x in at[is_start & (at >= starts) & ((at - starts) % 3 == 0)].tolist():
            yield strand.bases[x - 9 : x + 9].tobytes()


def _ribosome_sites(strand: Strand, frames: NDArray[np.intp]) -> tuple[list[bytes], float]:
    """Shine-Dalgarno motifs before each frame's first ATG, and how many chance would give."""
    starts = strand.signals(Site.START)
    words = strand.kmers(5)[starts[:, None] - np.arange(4, 11)]
    bound = word_table(("AAGGA", "AGGAG", "GGAGG", "GAGGT", "CAGGA"))[words].any(axis=1)
    sites, expected = [], 0.0
    chance = float(bound.mean()) if len(bound) else 0.0
    for phase in range(3):
        own, spans = np.flatnonzero(starts % 3 == phase), frames[frames[:, 0] % 3 == phase]
        first = np.searchsorted(starts[own], spans[:, 0])
        first = own[first[first < np.searchsorted(starts[own], spans[:, 1])]]
        sites += [strand.bases[x - 18 : x].tobytes() for x in starts[first[bound[first]]].tolist()]
        expected += chance * len(first)
    return sites, expected


def _by_composition(
    letters: bytes, host: NDArray[np.float64], bacteria: NDArray[np.float64]
) -> Origin | None:
    """A short contig of a bacterium that is known from longer ones, or an organelle."""
    stretches = np.array([_word_counts([each]) for each in _sample(letters)])
    own = stretches.sum(axis=0)
    rest = host - own * len(letters) / sum(map(len, _sample(letters)))
    if rest.sum() < SHORTEST:
        return None

    def fits(counts: NDArray[np.float64], gain: float) -> bool:
        gains = stretches @ (_log_chain(counts) - _log_chain(rest))
        return bool(np.mean(gains > gain * stretches.sum(axis=1)) >= 0.75)

    # Its own chain shows how well any could fit; the bacterium's must come close to that.
    if len(letters) <= LONGEST_WITHOUT_SIGNS and bacteria.any() and fits(bacteria, 2 * CLEAR_GAIN):
        shortfall = own @ (_log_chain(own) - _log_chain(bacteria)) / own.sum()
        if shortfall < 0.025 + 100 / own.sum() and _long_frames(_sample(letters))[1] >= DENSE:
            return "bacterium"
    return _by_peptides(letters, 2) if fits(own, CLEAR_GAIN + 100 / max(own.sum(), 1)) else None


def _by_peptides(letters: bytes, fewest: int) -> Origin | None:
    """The organelle that has at least `fewest` of its proteins here."""
    if len(letters) > LONGEST_UNDECLARED_ORGANELLE:
        return None
    hits = {origin: len(places) for origin, places in _peptide_places(letters).items()}
    if hits["mitochondrion"] >= 3:  # A plant's takes up plastid DNA, but not the other way round.
        return "mitochondrion"
    best = max(hits, key=lambda origin: hits[origin])
    return best if hits[best] >= fewest else None


def _by_spread(letters: bytes) -> Origin | None:
    """The organelle whose proteins lie too far apart for a copy in a nuclear sequence."""
    for origin, places in _peptide_places(letters).items():
        if len(places) >= (2 if len(letters) <= 30_000 else 3):
            widest = np.diff(sorted(places), append=min(places) + len(letters)).max()
            if widest <= 0.75 * len(letters):
                return origin
    return None


def _peptide_places(letters: bytes) -> dict[Origin, list[int]]:
    """About where each organelle's proteins are encoded: one place for each that is found."""
    # Most mitochondria read TGA as tryptophan, as code 4 does.
    residues = genetic_code(4).amino_acids + "X"
    table = np.frombuffer(residues.encode(), np.uint8)
    strands = Chunk([Piece("", 0, letters)], Grammar()).strands
    frames = [(s.reverse, table[s.kmers(3)[i::3]].tobytes()) for s in strands for i in range(3)]

    def places(peptide: bytes) -> list[int]:
        return [
            3 * (len(text) - found.start() if reverse else found.start())
            for reverse, text in frames
            if (found := re.search(peptide, text))
        ]

    return {
        origin: [place for peptide in peptides.values() for place in places(peptide)[:1]]
        for origin, peptides in _PEPTIDES.items()
    }


def _word_counts(sample: list[bytes]) -> NDArray[np.float64]:
    """On both strands."""
    words = scanning.kmers(coded(b"N".join(sample)), _WORD)
    counts = np.bincount(words, minlength=4**_WORD + 1)[:-1].astype(np.float64)
    return with_reverse_strand(counts)


def _log_chain(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Log P(a word's last base | the others)."""
    table = np.maximum(counts, 0).reshape(-1, 4) + 1
    return np.asarray(np.log(table / table.sum(axis=1, keepdims=True)).ravel())
