"""The inner loops of shuffling, folding and scoring alignments of RNA."""
