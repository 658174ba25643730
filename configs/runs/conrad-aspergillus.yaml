# marlow run conrad-aspergillus --data DIR -o OUT
title: Conrad's models on its second genus, Aspergillus
description: >-
  The single species of Figure 2 of DeCaprio et al. (2007), and the Aspergillus half of Figure 3.
  Homologous loci of 73 species, whose annotations are automatic, stand in for A. nidulans.

training:
  sequence: $DATA/aspergillus/genome.fa.gz
  annotation: $DATA/aspergillus/genes.gff3.gz
models: [conrad-g, conrad-c, conrad-n, conrad-s]
crossval: {sizes: [300], replicates: 10, padded: true}
