"""Repeats: masking them before genes are sought, and telling the genes of transposons after."""
