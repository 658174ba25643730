description: >-
  A re-implementation of ConradC-1 (DeCaprio et al. 2007): its 17 features,
  with weights of conditional maximum likelihood.
features: [reference, lengths, transitions, boundaries]
trainer: cml
