"""Predict with a relative's proteins on a sequence as it is, and with simulated indels."""

import numpy as np


def with_indels(letters, spacing, rng):
    """The new sequence; and for each indel, its old place and the change in length."""
    places = np.sort(rng.choice(len(letters), len(letters) // spacing, replace=False))
    changes = rng.choice([-1, 1], len(places))
    copies = np.ones(len(letters), np.int8)
    copies[places] += changes.astype(np.int8)
    return np.frombuffer(letters, np.uint8).repeat(copies).tobytes(), places, changes


def old_place(place, places, changes):
    """Of a position on the new sequence."""
    shifts = np.append(0, np.cumsum(changes))
    return place - shifts[np.searchsorted(places + shifts[:-1], place)]


def judged(found, known, places, changes):
    """The genes that an indel has broken; those that are whole and flagged; and false flags."""

    def sites(transcript, moved):
        ends = [transcript.cds[0][0], *np.ravel(transcript.introns), transcript.cds[-1][1]]
        return tuple(old_place(np.array(ends, int), places, changes) if moved else ends)

    def is_broken(transcript):
        return any(np.diff(places.searchsorted(exon))[0] for exon in transcript.cds)

    flagged = {sites(gene.main, True) for gene in found if gene.main.breaks}
    broken = [gene for gene in known if all(map(is_broken, gene.transcripts))]
    whole = [g for g in broken if any(sites(each, False) in flagged for each in g.transcripts)]
    hit = [gene.span for gene in known if any(map(is_broken, gene.transcripts))]
    false = [each for each in flagged if not any(a < each[-1] and each[0] < b for a, b in hit)]
    return broken, whole, false
