"""Fit the typical weights of `conservation`, for models that were not trained with alignments.

They maximise the likelihood of annotated genes on top of shipped models, as in
fit_evidence_weights.py. The other pieces of human, and the fungi's `test`, are left for testing.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from fit_evidence_weights import Block, f1, fitted
from marlow.api import WholeGene
from marlow.evidence.sources import Evidence
from marlow.evidence.verdicts import trusted
from marlow.evidence.vetting import vet
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.fasta import read_genome
from marlow.genes.lattice.parsing import routes
from marlow.genes.lattice.request import Request, requested
from marlow.genes.lattice.scoring import LatticeTerms
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.shipped import load_model
from marlow.parallel import bundled

OUTPUT = Path(__file__).parents[1] / "plugins/marlow_plugins/features/evidence/conservation.json"
HUMAN = "chr1_52045199", "chr1_111999000", "chr1_169999000", "chr1_199999000"
#: The folder, its files of sequence and genes, how the sequences' names begin, the alignments,
#: and the most genes.
SETS = [
    ("human", "chr1-pieces", "chr1-pieces.gtf", HUMAN, ["chr1-pieces.mouse"], 200),
    ("cerevisiae", "genome", "genes.gff3", "chrIV", ["Spar", "Sarb", "Seub"], 350),
    ("cerevisiae", "genome", "genes.gff3", "chrXII", ["Spar"], 250),
    ("zymoseptoria", "train", "train.gff3", "", ["train"], 150),
]
#: Further from a gene, sequence is left out: the annotations lack some real genes.
FLANK = 10_000


def pieces_of(genome, genes, evidence):
    """One for each sound gene, as far as halfway to its neighbours."""
    for before, gene, after in zip([None, *genes], genes, [*genes[1:], None], strict=False):
        (start, end), letters = gene.span, genome[gene.seqid]
        left = before.span[1] if before and before.seqid == gene.seqid else 0
        right = after.span[0] if after and after.seqid == gene.seqid else len(letters)
        if not gene.flaw and left < start - 20 and end + 20 < right:
            left = max((left + start) // 2, start - FLANK)
            right = min((end + right) // 2, end + FLANK)
            local = evidence.local(gene.seqid, left, right)
            yield Piece(gene.seqid, left, letters[left:right], local, closed=True), gene


def block(pairs, model, trust):
    chunk = Chunk([piece for piece, _ in pairs], model.config.grammar)
    asked = [
        Request(p.seqid, p.start, p.end, offers=((gene.strand, WholeGene(gene.main.cds, 1)),))
        for p, gene in pairs
    ]
    candidates, features = requested(chunk, asked, (), {}), model.given(["alignments"]).features
    lattice = model.sieve(model.features, candidates)
    slots = [lattice.candidates.slots_of(np.array(sites)) for sites in candidates.offered.genes]
    ways = list(filter(None, routes(lattice, slots)))
    terms = LatticeTerms(features, lattice)
    names = sorted(name for name in terms.names if name.startswith("conservation."))
    scales = [{name: trusted(trust, "alignments", name.partition(".")[2])} for name in names]
    none = terms.scores({})  # What the offers add to any score.
    columns = [terms.scores(model.weights), *(terms.scores(each) - none for each in scales)]
    parts = sparse.csr_array(np.column_stack(columns))
    own = [np.append(way.inner_parts(lattice), way.nodes[[0, -1]]) for way in ways]
    role = lattice.candidates.role[lattice.slot // 3]
    return Block(
        (lattice.first_edge, lattice.source),
        [name.partition(".")[2] for name in names],
        parts,
        sparse.csr_array(np.array([parts[rows].sum(axis=0) for rows in own])),
        np.arange(len(ways)),
        {tuple(way.nodes.tolist()) for way in ways},
        (lattice.slot >= 0) * (1 + np.isin(role, (1, 8))),
        {},
    )


def blocks_of(data, folder, sequence, annotation, prefixes, alignments, most):
    genome = dict(read_genome(data / folder / f"{sequence}.fa.gz"))
    genes = read_annotation(data / folder / f"{annotation}.gz", genome).coding()
    genes = [gene for gene in genes if gene.seqid.startswith(prefixes)]
    genes = [g for g in genes if "Dubious" not in g.attributes.get("orf_classification", ())]
    genes = sorted(genes, key=lambda gene: (gene.seqid, gene.span))[:most]
    read = Evidence([data / folder / f"{name}.maf.gz" for name in alignments]).read(genome)
    evidence, model = vet(read, genes, quietly=True), load_model("eukaryote")
    pairs = bundled(pieces_of(genome, genes, evidence), lambda x: len(x[0].letters), 700_000)
    return [block(some, replace(model, experts=()), evidence.vetting.trust) for some in pairs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    sets = [blocks_of(data, *each) for each in SETS]
    weights = fitted([each for some in sets for each in some], {})
    for (folder, *_), blocks in zip(SETS, sets, strict=True):
        print(folder, f1(blocks, {}), f1(blocks, weights))
    OUTPUT.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
