# marlow run yeast-scan --data DIR -o OUT
title: A scan of yeast for structured RNA
description: >-
  Chromosome VII of Saccharomyces cerevisiae aligned to S. paradoxus, against SGD's annotation.
  The default tool never saw tRNA, but may have seen Rfam's families of the other known RNAs.

rna_scans:
  - alignment: $DATA/cerevisiae/Spar.maf.gz
    annotation: $DATA/cerevisiae/genes.gff3.gz
    within: [chrVII] # Leave this out for the whole genome.
