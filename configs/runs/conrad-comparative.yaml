# marlow run conrad-comparative --data DIR -o OUT
title: Conrad's comparative models, on Zymoseptoria
description: >-
  The table in Figure 1 of DeCaprio et al. (2007), less its model with ESTs, and the weights of
  phylogeny in Figure 3. Chromosome 2 of Z. tritici is aligned to three relatives, where the paper
  has four. Its annotation is automatic, so all levels are low.

training:
  sequence: $DATA/zymoseptoria/train.fa.gz
  annotation: $DATA/zymoseptoria/train.gff3.gz
  alignments: $DATA/zymoseptoria/train.maf.gz
  tree: $DATA/zymoseptoria/tree.nwk
models:
  [conrad-g-1, conrad-s-1, conrad-g-2, conrad-c-2, conrad-n-2, conrad-s-2, conrad-s-4, conrad-sfg-4]
crossval: {sizes: [600], replicates: 10, padded: true}
