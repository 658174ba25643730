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


def write_lineage(folder, proteins, cutoff=50, lengths=None):
    """A marker for each protein. With `lengths`, the rest of each line of `lengths_cutoff`."""
    (folder / "hmms").mkdir(parents=True)
    for name, letters in proteins.items():
        (folder / "hmms" / f"{name}.hmm").write_text(profile_text("other", letters))
    (folder / "scores_cutoff").write_text("".join(f"{name}\t{cutoff}\n" for name in proteins))
    (folder / "dataset.cfg").write_text(f"name={folder.name}\nnumber_of_BUSCOs={len(proteins)}\n")
    if lengths:
        (folder / "lengths_cutoff").write_text("".join(f"{name}\t{lengths}\n" for name in proteins))
    return folder
