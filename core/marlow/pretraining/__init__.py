"""`marlow pretrain`: a network and its weights, from many annotated genomes."""
