"""Judging genes and RNAs."""
