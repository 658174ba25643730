"""Comparing model files on equal terms."""
