"""The gene finder: a semi-Markov conditional random field over a sparse lattice."""
