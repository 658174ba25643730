import pytest


@pytest.fixture(autouse=True)
def without_rna_search(monkeypatch):
    """It is most of the time of a small annotation, and has its own tests."""
    monkeypatch.setattr("marlow_plugins.steps.rna_genes.find_rna_genes", lambda *_: [])
