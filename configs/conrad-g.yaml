description: >-
  A re-implementation of ConradG-1 (DeCaprio et al. 2007): its 17 features,
  with every weight 1: a generalised hidden Markov model.
features: [reference, lengths, transitions, boundaries]
trainer: fixed
