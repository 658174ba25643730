from itertools import product

import numpy as np
import pytest
from Bio.Data.IUPACData import ambiguous_dna_values as meanings

from marlow.data.sequences import reverse_complement
from marlow.formats.annotation.gene_files import translation
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.states import SIGNALS, Site
from marlow.genes.lattice.strand import SPACER, Chunk, Piece
from synthetic import predicted, structures, synthetic_genome


@pytest.mark.parametrize("table", [1, 2, 6])
def test_a_site_is_what_every_reading_agrees_on(table):
    letters = bytes(np.random.default_rng(0).choice([*b"ACGT" * 4, *b"RYKMSWBN"], 6000).tolist())
    grammar = Grammar(genetic_code=table)
    strands = Chunk([Piece("s", 0, letters.lower())], grammar).strands
    texts = letters.decode(), reverse_complement(letters).decode()
    for (strand, text), kind in product(zip(strands, texts, strict=True), SIGNALS):
        motifs = set(grammar.motifs(kind))
        size = len(min(motifs))
        expected = [
            SPACER + at + size * (kind in (Site.STOP, Site.ACCEPTOR))
            for at in range(len(text) - size + 1)
            if {*map("".join, product(*map(meanings.get, text[at : at + size])))} <= motifs
        ]
        assert strand.signals(kind).tolist() == expected


def test_heterozygous_stops_and_donors_change_no_gene(small_model):
    genome, _ = synthetic_genome(5, 12)
    genes = predicted(genome, small_model)
    letters = bytearray(genome["chr"])
    for gene in genes:
        (start, end), introns = gene.span, gene.main.introns
        stop = slice(end - 3, end) if gene.strand == "+" else slice(start, start + 3)
        word = b"TRA" if letters[stop] in (b"TGA", b"TCA") else b"TAR"
        letters[stop] = word if gene.strand == "+" else reverse_complement(word)
        for left, right in introns:
            letters[left + 1 if gene.strand == "+" else right - 2] = b"YR"[gene.strand == "-"]
    found = predicted({"chr": bytes(letters)}, small_model)
    assert structures(found) == structures(genes)
    for gene in found:
        assert "*" not in translation(bytes(letters), gene.strand, gene.main, 1)
