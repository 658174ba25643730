# marlow run rfam-pairs --data DIR -o OUT
title: ncRNA tools on pairs from Rfam
description: >-
  Pairs from Rfam 14.2 seed alignments (CC0), in the class mix of Babak et al. (2007). Only the
  families that the shipped tools were not trained on are used.

rna_benchmarks:
  - alignment: $DATA/ncrna/pairs.maf.gz
    classes: $DATA/ncrna/pairs.tsv
    held_out: true
    controls: 100 # As in the paper: between two and three CPU-hours.
