# marlow run conrad-chromosome-comparative --data DIR -o OUT
title: Conrad's comparative models on a whole chromosome of Zymoseptoria
description: >-
  The comparative models of Table 2 of DeCaprio et al. (2007): trained on chromosome 2 of
  Z. tritici, and judged on chromosome 9 by its automatic annotation, for want of ESTs.

training:
  sequence: $DATA/zymoseptoria/train.fa.gz
  annotation: $DATA/zymoseptoria/train.gff3.gz
  alignments: $DATA/zymoseptoria/train.maf.gz
  tree: $DATA/zymoseptoria/tree.nwk
genome:
  sequence: $DATA/zymoseptoria/test.fa.gz
  reference: $DATA/zymoseptoria/test.gff3.gz
  alignments: $DATA/zymoseptoria/test.maf.gz
models: [conrad-s-1, conrad-g-2, conrad-c-2, conrad-n-2, conrad-s-2, conrad-sfg-2, conrad-sfg-4]
