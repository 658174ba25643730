# marlow run conrad-verticillium --data DIR -o OUT
title: Conrad's models on a second fungus, Verticillium
description: >-
  The Aspergillus half of Figure 3 of DeCaprio et al. (2007), and the single species of Figure 2.
  Chromosome 8 of Verticillium, whose annotation is automatic, stands in for A. nidulans.

training:
  sequence: $DATA/verticillium/genome.fa.gz
  annotation: $DATA/verticillium/genes.gff3.gz
models: [conrad-g, conrad-c, conrad-n, conrad-s]
crossval: {sizes: [300], replicates: 10, padded: true}
