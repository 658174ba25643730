"""Trying a loaded model on a made-up sequence, as only its features know what arrays they need."""

from collections.abc import Sequence

import numpy as np

from marlow.data.sequences import coded
from marlow.errors import MarlowError
from marlow.evidence.anchoring import MAX_SPECIES
from marlow.evidence.informants import Informants
from marlow.evidence.local import LocalEvidence
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.graph import build_lattice, find_candidates
from marlow.genes.lattice.scoring import Fitted, LatticeTerms
from marlow.genes.lattice.strand import Chunk, Piece

#: It has every kind of site and segment.
_LETTERS = b"CCATGGCCGTAAGTCCCCCCCCCCCCCCCCAGGCCGCCGTAAGTCCCCCCCCCCCCCCCCAGGCCTAACC"


def try_features(features: Sequence[Fitted], grammar: Grammar) -> None:
    """Raise a MarlowError if any of them cannot score the sequence."""
    species: set[str] = set()
    try:
        for feature, learned in features:
            if feature.needs == "alignments":
                species.update(feature.sources(learned))
        if len(species) > MAX_SPECIES:
            raise ValueError(f"over {MAX_SPECIES:,} species")
        bases = np.tile(coded(_LETTERS), (len(species), 1))
        rows = Informants("", tuple(sorted(species)), bases, np.zeros_like(bases))
        piece = Piece("", 0, _LETTERS, LocalEvidence(informants=rows if species else None))
        lattice = build_lattice(find_candidates(Chunk([piece], grammar)))
        with np.errstate(all="ignore"):
            terms = LatticeTerms(features, lattice)
            terms.scores(dict.fromkeys(terms.names, 1.0))
    except Exception as error:  # Arrays of another shape or type can fail in any way.
        raise MarlowError(
            f"its features cannot use its arrays ({type(error).__name__}: {error!s:.200}); "
            "it is damaged, or was trained with another version of a plugin"
        ) from error
