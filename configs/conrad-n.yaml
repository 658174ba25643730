description: >-
  A re-implementation of ConradN-1 (DeCaprio et al. 2007): its 17 features,
  with weights of maximum expected accuracy, counted in bases.
features: [reference, lengths, transitions, boundaries]
trainer: {mea: {similarity: nucleotide-accuracy}}
