"""Made-up proteins, and profile HMMs of them."""

import io

import numpy as np
from pyhmmer.easel import Alphabet, TextSequence
from pyhmmer.plan7 import Background, Builder


def random_protein(seed, length=150):
    return "".join(np.random.default_rng(seed).choice(list("ACDEFGHIKLMNPQRSTVWY"), length))


def profile_text(name, letters, accession=None, description=None, cutoff=None):
    amino = Alphabet.amino()
    sequence = TextSequence(name=name, sequence=letters).digitize(amino)
    profile, _, _ = Builder(amino).build(sequence, Background(amino))
    profile.accession, profile.description = accession, description
    if cutoff:
        profile.cutoffs.gathering = (cutoff, cutoff)
    profile.write(text := io.BytesIO())
    return text.getvalue().decode()
