# marlow run yeast-scan --data DIR -o OUT
title: A scan of yeast for structured RNA
description: >-
  Saccharomyces cerevisiae aligned to S. paradoxus, S. arboricola and S. eubayanus, against SGD's
  annotation. The default tool was trained on Rfam's tRNAs, and on families of some of the other
  known RNAs.

rna_scans:
  - alignment:
      - $DATA/cerevisiae/Spar.maf.gz
      - $DATA/cerevisiae/Sarb.maf.gz
      - $DATA/cerevisiae/Seub.maf.gz
    annotation: $DATA/cerevisiae/genes.gff3.gz
