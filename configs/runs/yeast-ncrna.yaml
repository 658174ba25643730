# marlow run yeast-ncrna --data DIR -o OUT
title: ncRNA tools on yeast's tRNAs, snoRNAs and snRNAs
description: >-
  The RNA genes of Saccharomyces cerevisiae (SGD), cut from its genomic alignments to S. paradoxus,
  S. arboricola and S. eubayanus. Of the trained tools, learned has seen Rfam's tRNAs, and all may
  have seen its families of these snoRNAs and snRNAs.

# Each has the paper's 100 controls from each shuffle: about four CPU-hours in all.
rna_benchmarks:
  - alignment: $DATA/cerevisiae/Spar.maf.gz
    extract: &genes
      annotation: $DATA/cerevisiae/genes.gff3.gz
      types: [tRNA_gene, snoRNA_gene, snRNA_gene]
  - alignment: $DATA/cerevisiae/Sarb.maf.gz
    extract: *genes
  - alignment: $DATA/cerevisiae/Seub.maf.gz
    extract: *genes
