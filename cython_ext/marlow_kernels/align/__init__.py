"""Kernels that align proteins."""
