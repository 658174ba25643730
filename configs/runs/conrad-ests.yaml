# marlow run conrad-ests --data DIR -o OUT
title: Conrad with and without ESTs, on S. pombe
description: >-
  The model with ESTs in Figure 1 of DeCaprio et al. (2007), on chromosome I of S. pombe and with
  one species. Assembled RNA-seq stands in for ESTs.

training:
  sequence: $DATA/pombe/train.fa.gz
  annotation: $DATA/pombe/train.gff3.gz
  transcripts: $DATA/pombe/transcripts.bam
models: [conrad-s, conrad-se]
crossval: {sizes: [600], replicates: 10, padded: true}
