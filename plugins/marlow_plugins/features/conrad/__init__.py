"""A re-implementation of Conrad's features (DeCaprio et al. 2007)."""
