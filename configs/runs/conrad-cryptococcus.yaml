# marlow run conrad-cryptococcus --data DIR -o OUT
title: Conrad's trainers and training sizes, on Cryptococcus
description: >-
  The learning curves of Figure 1 of DeCaprio et al. (2007), and the Cryptococcus half of Figure 3,
  on chromosome 1 of C. neoformans H99. It has no alignment, so the models have one species, and
  too few genes for the paper's sizes of 800 and 1,000.

training:
  sequence: $DATA/cryptococcus/train.fa.gz
  annotation: $DATA/cryptococcus/train.gff3.gz
models: [conrad-g, conrad-c, conrad-n, conrad-s]
crossval: {sizes: [50, 100, 200, 400, 600], replicates: 10, padded: true}
