# marlow run conrad-informants --data DIR -o OUT
title: Conrad's choice of informants, on Zymoseptoria
description: >-
  Figure 2 of DeCaprio et al. (2007): no informant, each of three from the nearest to the farthest,
  and all three. Verticillium has no alignment, so Z. tritici stands in for A. nidulans here.

training:
  sequence: $DATA/zymoseptoria/train.fa.gz
  annotation: $DATA/zymoseptoria/train.gff3.gz
  alignments: $DATA/zymoseptoria/train.maf.gz
  tree: $DATA/zymoseptoria/tree.nwk
models:
  - conrad-s-1
  - informants/sfg-pseudotritici.yaml
  - informants/sfg-ardabiliae.yaml
  - informants/sfg-passerinii.yaml
  - conrad-sfg-4
crossval: {sizes: [300], replicates: 10, padded: true}
