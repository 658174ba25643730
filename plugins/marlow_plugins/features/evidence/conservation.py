"""What related genomes say of a site, an exon or an intron."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    DELETED,
    SIGNALS,
    Example,
    Label,
    Learned,
    Segment,
    Segments,
    Site,
    Sites,
    Strand,
    Values,
    flank_sums,
    kmers,
    word_sums,
)
from marlow_plugins.features.curves import curve
from marlow_plugins.features.evidence.codon_changes import coding_odds, new_stops, typical_odds
from marlow_plugins.features.evidence.comparative import Choice, Comparative, Informant

#: Flanks reach this far from a site.
REACHES = np.array([-90, -30, 30, 90])
#: What an informant may have in place of a motif.
CHANGED, KEPT, GAPPED, UNSEEN = range(4)
_MOTIF_START = {Site.START: 0, Site.STOP: -3, Site.DONOR: 0, Site.ACCEPTOR: -2}
#: For typical tables: how often a true site loses its motif, against a candidate.
_MOTIF_LOSS = {Site.START: 0.25, Site.STOP: 0.25, Site.DONOR: 0.05, Site.ACCEPTOR: 0.05}
_CODONS = 65  # The last stands for any with a gap or an unknown base.


class Conservation(Comparative):
    """Conserved sites, codons that change as proteins do, and informants' stops and frameshifts."""

    name: ClassVar[str] = "conservation"
    costly: ClassVar[bool] = True
    cross_fit: ClassVar[bool] = True

    species: Choice = 8

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        learned = super().fit(examples, rng)
        count = len(learned["species"])
        codons = np.zeros((count, (len(Label) + 1) * _CODONS**2))
        true, candidate = np.zeros((2, count, len(SIGNALS), UNSEEN + 1))
        for example in examples:
            strand, offsets = example.strand, example.labels.astype(np.intp) * _CODONS**2
            for each in self.informants(strand, learned):
                keys = offsets + _codon_pairs(strand, each)
                codons[each.number] += np.bincount(keys, minlength=codons.shape[1])
                for kind in SIGNALS:
                    for counts, sites in (true, example.sites), (candidate, example.candidates):
                        fates = _fates(strand, each, sites[kind])
                        counts[each.number, kind] += np.bincount(fates, minlength=UNSEEN + 1)
        odds = np.zeros((count, _CODONS, _CODONS), np.float32)
        for table, counts in zip(odds, codons, strict=True):
            whole = counts.reshape(-1, _CODONS, _CODONS)[:, :-1, :-1]
            table[:-1, :-1] = coding_odds(whole, examples[0].strand.grammar.genetic_code)
        # Informants are not independent, so their sum grows only as the root of their number.
        scale = max(count, 1) ** -0.5
        return {**learned, "codons": scale * odds, "motifs": scale * _motif_odds(true, candidate)}

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS or not strand.evidence.informants:
            return {}
        motif, learned = np.zeros(len(sites)), learned or self._typical(strand)
        for each in self.informants(strand, learned):
            motif += learned["motifs"][each.number, sites.kind][_fates(strand, each, sites)]
        values = {"motif": motif}
        kind = sites.kind.name.lower() if sites.kind in (Site.START, Site.STOP) else "splice"
        codons, _ = self._sums(strand, learned)
        flanks = flank_sums(codons, sites.position, *strand.bounds(sites.position), REACHES)
        for reach, flank in zip(REACHES.tolist(), flanks, strict=True):
            inside = (reach > 0) == sites.kind.opens_exon
            values[f"{kind}_{'in' if inside else 'out'}side{abs(reach)}"] = np.tanh(flank[:3].T)
        return values

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        if segments.kind == Segment.PARTIAL_INTRON or not strand.evidence.informants:
            return {}
        is_typical, learned = not learned, learned or self._typical(strand)
        start, end, length = segments.start, segments.end, segments.length
        # A codon counts at its last base, and one that begins before the segment is not its own.
        skipped = np.minimum(length, 2)
        first, last = (segments.phase + skipped) % 3, (segments.phase + length) % 3
        (coding, aligned), (stops, shifts) = (
            (sums[end, last] - sums[start + skipped, first], sums[end, 3] - sums[start, 3])
            for sums in self._sums(strand, learned)
        )
        if segments.kind == Segment.INTRON:
            return {
                "intron_coding": np.tanh(coding / 10),
                "intron_stops": np.tanh(stops),
                "intron_frameshifts": np.tanh(shifts),
            }
        share = aligned / (length * max(len(learned["species"]), 1))
        return {
            # Both curves start at 0, which is what an unaligned exon gets.
            **curve("exon_coding", coding, (0, 5, 15, 50)),
            **curve("exon_noncoding", -coding, (0, 5, 15)),
            "exon_per_base": np.tanh(coding / (2 * np.sqrt(length))),
            "exon_aligned": share,
            # Trained weights need none: they know how much was aligned in training.
            **({"silent_exon": share == 0} if is_typical else {}),
            "exon_stops": np.log1p(stops),
            "exon_frameshifts": np.log1p(shifts),
        }

    def initial_weight(self, name: str) -> float:
        return 0.0

    def untrained_weights(self) -> Mapping[str, float]:
        """See fit_conservation_weights.py."""
        return dict(json.loads((files(__package__) / "conservation.json").read_bytes()))

    def _typical(self, strand: Strand) -> Learned:
        """In place of what `fit` learns: tables that follow each informant's identity."""
        identities = rows.identities if (rows := strand.evidence.informants) else {}
        names = self.choose_informants(list(identities))
        odds = np.zeros((len(names), _CODONS, _CODONS), np.float32)
        motifs = np.zeros((len(names), len(SIGNALS), UNSEEN + 1))
        for number, name in enumerate(names):
            identity = min(round(identities[name], 2), 0.999)
            odds[number, :-1, :-1] = typical_odds(identity, strand.grammar.genetic_code)
            for kind, loss in _MOTIF_LOSS.items():
                kept = max(identity, 0.5) ** len(strand.grammar.motifs(kind)[0])
                motifs[number, kind, [CHANGED, GAPPED]] = np.log(loss)
                motifs[number, kind, KEPT] = np.log((1 - loss * (1 - kept)) / kept)
        scale = max(len(names), 1) ** -0.5
        return {"species": np.array(names), "codons": scale * odds, "motifs": scale * motifs}

    def _sums(self, strand: Strand, learned: Learned) -> list[NDArray[np.float64]]:
        """Two `word_sums`: of codons' odds and aligned bases, then of stops and frameshifts."""

        def compute() -> list[NDArray[np.float64]]:
            odds, aligned, stops, shifts = totals = np.zeros((4, len(strand)), np.float32)
            is_stop = np.pad(new_stops(strand.grammar.genetic_code), (0, 1))
            for each in self.informants(strand, learned):
                pairs = _codon_pairs(strand, each)
                odds += learned["codons"][each.number].take(pairs)
                aligned += each.bases < DELETED
                stops += is_stop.take(pairs)
                before, _, length = each.gaps()
                shifts[before[length % 3 > 0]] += 1
            table, rows = np.zeros((len(strand), 4), np.float32), np.arange(len(strand), dtype="i4")
            sums = []
            for in_frame, plain in totals.reshape(2, 2, -1):
                table[:, Label.CODON3], table[:, 3] = in_frame, plain
                sums.append(word_sums(rows, table))
            return sums

        return strand.cached(self.name, compute)


def _codon_pairs(strand: Strand, informant: Informant) -> NDArray[np.intp]:
    """The two codons that end at each base, as an index into a flat table."""
    return (strand.kmers(3) * _CODONS + kmers(informant.bases, 3)).astype(np.intp)


def _fates(strand: Strand, informant: Informant, sites: Sites) -> NDArray[np.intp]:
    """What the informant has at each site. Any motif of its kind keeps it, as TAG does for TAA."""
    motifs = np.array([list(map("ACGT".index, each)) for each in strand.grammar.motifs(sites.kind)])
    offsets = _MOTIF_START[sites.kind] + np.arange(motifs.shape[1])
    bases = informant.bases[sites.position + offsets[:, None]]
    kept = (bases == motifs[:, :, None]).all(axis=1).any(axis=0)
    worst = bases.max(axis=0)
    return np.select([kept, worst < 4, worst == DELETED], [KEPT, CHANGED, GAPPED], UNSEEN)


def _motif_odds(true: NDArray[np.float64], candidate: NDArray[np.float64]) -> NDArray[np.float64]:
    """Log odds of each fate at a true site against any candidate; 0 if it is unseen."""
    usual = candidate[..., :UNSEEN] + 1
    usual /= usual.sum(axis=-1, keepdims=True)
    seen = true[..., :UNSEEN] + 10 * usual
    odds = np.zeros_like(true)
    odds[..., :UNSEEN] = np.log(seen / seen.sum(axis=-1, keepdims=True) / usual)
    return odds
