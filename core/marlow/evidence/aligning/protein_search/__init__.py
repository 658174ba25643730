"""Aligning proteins to a genome: seeds, chains, and spliced alignment of the best chains."""
