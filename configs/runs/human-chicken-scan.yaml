# marlow run human-chicken-scan --data DIR -o OUT
title: Structure by region in human chromosome 4
description: >-
  UCSC's net alignment of hg19 chromosome 4 to chicken (galGal3), against refFlat's genes.

rna_scans:
  - alignment: $DATA/human/chr4.hg19.galGal3.net.axt.gz
    annotation: $DATA/human/chr4.hg19.refFlat.txt.gz
    tools: [learned, mfe] # Named, the second scores every window.
