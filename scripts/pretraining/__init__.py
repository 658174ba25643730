"""Pretraining the network of the shipped model `eukaryote`: see docs/reference/self-training.md."""
