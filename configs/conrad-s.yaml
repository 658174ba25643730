description: >-
  A re-implementation of ConradS-1 (DeCaprio et al. 2007): its 17 features,
  with weights of maximum expected accuracy, counted in bases and splice sites.
features: [reference, lengths, transitions, boundaries]
trainer: {mea: {similarity: splice-accuracy}}
