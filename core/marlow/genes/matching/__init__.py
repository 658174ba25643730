"""Which gene is which, in two annotations or two genomes."""
