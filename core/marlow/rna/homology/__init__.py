"""RNA genes of known families, found by their covariance models."""
