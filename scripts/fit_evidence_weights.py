"""Fit the typical weights of `transcripts` and `proteins`, for models not trained with any.

They maximise the likelihood of the annotated genes, of any isoform, on top of shipped models.
The sequence is that which the networks were validated on, or is of a clade that the model knows
poorly. Each species is also scored under weights that were fitted to the others.
"""

import argparse
import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from string import digits

import numpy as np
from scipy import sparse

from marlow.api import TRANSCRIPT_INTRONS, Marks, WholeGene
from marlow.evidence.aligning.job import AlignmentJob
from marlow.evidence.aligning.raw_files import align
from marlow.evidence.sources import Evidence
from marlow.evidence.verdicts import trusted
from marlow.evidence.vetting import vet
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.fasta import read_genome
from marlow.genes.lattice.parsing import Shortcuts, routes
from marlow.genes.lattice.request import Request, requested
from marlow.genes.lattice.scoring import LatticeTerms
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.shipped import load_model
from marlow.genes.training.training_set import training_set
from marlow.parallel import bundled
from marlow_kernels.genes import paths
from simulated_reads import ERRORS, write_reads

OUTPUT = Path(__file__).parents[1] / "plugins/marlow_plugins/features/evidence/typical.json"
DOLPHIN, BRASSICA = "../human20/dolphin.faa.gz", "brassica.faa.gz"
JUNCTIONS = "junctions.gff.gz"
#: The folder, its files of sequence and genes, a stretch in Mb, the model, and the evidence.
SETS = [
    ("human16", "genome", "genes", "chr16", 46, 91, "vertebrates", [*ERRORS, DOLPHIN]),
    ("human20", "train", "train", "chr20", 0, 27, "eukaryote", ["long", DOLPHIN]),
    ("arabidopsis", "train", "train", "Chr1", 0, 2.5, "plants", [JUNCTIONS, "thin", BRASSICA]),
    ("arabidopsis", "train", "train", "Chr1", 20, 23, "eukaryote", [JUNCTIONS, "long", BRASSICA]),
    ("fly", "train", "train", "chr2R_5021858", 8, 10.5, "invertebrates", [JUNCTIONS, "thin"]),
    ("celegans", "train", "train", "I", 5, 7.5, "invertebrates", [JUNCTIONS, "thin", "short"]),
    ("pombe", "train", "train", None, 0, 2, "eukaryote", ["transcripts.bam"]),
    ("cryptococcus", "train", "train", None, 0, 1.5, "eukaryote", ["proteins.miniprot.gff.gz"]),
    ("cerevisiae", "genome", "genes", "chrXV", 0, 1.1, "eukaryote", ["Klac.faa.gz"]),
]  # fmt: skip
#: The share of a library's junctions that is kept in "thin".
THIN = 0.02
#: Further from any gene, sequence is left out.
FLANK = 25_000
RIDGE = 20.0
#: In nats: the true genes should win by this for each site that a rival has wrong.
MARGIN = 0.6
#: Never fitted. A reward for each base of an intron would fuse genes along long false junctions,
#: and a cost of long UTRs would lose the genes under them.
LEFT_OUT = "intron_skipped", "intron_in_intron", "close_intron_in_intron"
LEFT_OUT += "start_utr", "stop_utr", "earlier_starts"
#: The sieve sees half the weights and keeps more, so that the rivals of both sides survive it.
SIEVE = 1e-6


@dataclass
class Block:
    """A chunk's graph, with an edge for each open frame, and the routes of its true isoforms."""

    graph: tuple
    names: list
    #: For each part, and for each route: the model's own score, and then the values of `names`.
    parts: sparse.csr_array
    routes: sparse.csr_array
    #: The gene of each route, and the routes by their nodes.
    genes: np.ndarray
    known: set
    #: For each node: 0 if it has no site, 2 if a gene ends there, and else 1.
    kinds: np.ndarray
    #: The nodes inside each frame, by its edge.
    frames: dict

    @cached_property
    def _errors(self):
        """By part, the false sites less the true ones."""
        errors = np.zeros(self.parts.shape[0])
        errors[np.flatnonzero(self.kinds)] = 1
        errors[[node for nodes in self.known for node in nodes]] = -1
        for edge, nodes in self.frames.items():
            errors[len(self.kinds) + edge] = errors[nodes].sum()
        return errors

    def _vector(self, weights):
        return np.array([1, *(weights.get(name, 0) for name in self.names)])

    def log_likelihood(self, weights):
        """With its gradient, and minus the Hessian that it would have if no gene had isoforms."""
        vector = self._vector(weights)
        log_z, marginal, arrival = paths.marginals(
            *self.graph, self.parts @ vector + MARGIN * self._errors
        )
        scores = self.routes @ vector
        totals = np.full(self.genes.max() + 1, -np.inf)
        np.logaddexp.at(totals, self.genes, scores)
        slope = np.exp(scores - totals[self.genes]) @ self.routes - marginal @ self.parts
        rows = (
            self.parts.indptr.astype(np.int32),
            self.parts.indices.astype(np.int32),
            self.parts.data,
        )
        spread = paths.deviations(*self.graph, marginal, arrival, rows, len(vector), 1e-4)[:, 1:]
        return totals.sum() - log_z, slope[1:], spread.T @ spread

    def counts(self, weights):
        """The genes that are right, predicted and annotated."""
        _, nodes, edges = paths.best_path(*self.graph, self.parts @ self._vector(weights))
        found, gene = [], []
        for node, edge in zip(nodes.tolist(), edges.tolist(), strict=True):
            gene += [*self.frames.get(edge, ()), node] if self.kinds[node] else []
            if self.kinds[node] == 2:
                found, gene = [*found, tuple(gene)], []
        return np.array([len(self.known.intersection(found)), len(found), self.genes.max() + 1])


class Stretch:
    def __init__(self, data, work, folder, sequence, annotation, seqid, start, end, model):
        self.folder, self.work = data / folder, work / f"{folder}-{start}"
        self.model = replace(load_model(model), experts=())
        genome = dict(read_genome(self.folder / f"{sequence}.fa.gz"))
        seqid, start, end = seqid or next(iter(genome)), int(start * 1e6), int(end * 1e6)
        every = read_annotation(self.folder / f"{annotation}.gff3.gz", genome)
        self.genes = [
            g for g in every if g.seqid == seqid and start < g.extent[0] < g.extent[1] < end
        ]
        blank = genome[seqid][start:end].rjust(min(end, len(genome[seqid])), b"N")
        self.genome = {seqid: blank.ljust(len(genome[seqid]), b"N")}
        self.coding = {g.id: g for g in replace(every, genes=self.genes).coding()}
        self.work.mkdir(parents=True, exist_ok=True)

    @cached_property
    def chunks(self):
        """Pieces that begin and end between genes, with their genes; and room for the readings."""
        rng, found = np.random.default_rng(0), []
        genes, grammar = list(self.coding.values()), self.model.config.grammar
        for piece, inside in training_set(self.genome, genes, grammar, rng, whole=True).pieces:
            start, end = piece.start, piece.end
            start = max([start, *(g.span[1] for g in inside if g.span[0] < start)])
            end = min([end, *(g.span[0] for g in inside if g.span[1] > end)])
            if inside := [g for g in inside if start <= g.span[0] and g.span[1] <= end]:
                start, end = (
                    max(start, inside[0].span[0] - FLANK),
                    min(end, inside[-1].span[1] + FLANK),
                )
                letters = self.genome[piece.seqid][start:end]
                found.append((Piece(piece.seqid, start, letters, closed=True), inside))
        return [(each, {}) for each in bundled(found, lambda each: len(each[0].letters), 700_000)]

    def evidence(self, name):
        """Vetted against the annotated genes. What is aligned is kept in the work folder."""
        kind = "proteins" if ".faa" in name or "miniprot" in name else "transcripts"
        path = self.folder / (JUNCTIONS if name == "thin" else name)
        if name in ERRORS:
            write_reads(path := self.work / "reads.bed", self.genes, self.genome, name)
        elif ".faa" in name:
            raw, path = path, self.work / f"{path.name}.aligned"
            if not path.exists():
                align(kind, AlignmentJob(str(raw), self.genome, path, None))
        read = Evidence(**{kind: path}).read(self.genome)
        if name == "thin":
            [(seqid, channels)] = read.marks.items()
            marks = channels[TRANSCRIPT_INTRONS]
            counts = np.random.default_rng(0).binomial(marks.value.astype(int), THIN)
            thin = Marks.of(marks.start, marks.end, marks.strand, counts)[counts > 0]
            source = replace(read.files[0], marks={seqid: {TRANSCRIPT_INTRONS: thin}})
            read = replace(read, marks=source.marks, files=(source,))
        return kind, vet(read, list(self.coding.values()), quietly=True)

    def blocks(self, name):
        kind, evidence = self.evidence(name)
        trust = evidence.vetting.trust
        halved = self.model.given([kind], {**trust, kind: trust[kind] / 2})
        for pieces, kept in self.chunks:
            local = [
                p._replace(evidence=evidence.local(p.seqid, p.start, p.end)) for p, _ in pieces
            ]
            chunk = Chunk(local, self.model.config.grammar, kept)
            genes = [[self.coding[gene.id] for gene in inside] for _, inside in pieces]
            yield block(chunk, halved, self.model.weights, kind, trust, genes)
            kept.update(chunk.kept)


def offered_frames(chunk, feature):
    """The offers by piece, and each one's traits. An offer's score serves as its number."""
    offers, traits, forward = [[] for _ in chunk.pieces], [], chunk.strands[0]
    for sign, strand in zip("+-", chunk.strands, strict=True):
        for frame in feature.frames(strand):
            exons = np.sort(strand.forward(np.array(frame.exons)), axis=0)
            n = forward.piece_at(exons[0, 0])
            exons = exons + chunk.pieces[n].start - forward.pieces[n, 0]
            traits.append(frame.traits)
            offers[n].append((sign, WholeGene(tuple(map(tuple, exons.tolist())), len(traits))))
    return offers, traits


def offered_isoforms(chunk, genes):
    """Likewise the annotated isoforms, and the number of each one's gene."""
    offers, numbers = [[] for _ in chunk.pieces], []
    for piece, own, inside in zip(chunk.pieces, offers, genes, strict=True):
        for gene in inside:
            number = numbers[-1] + 1 if numbers else 0
            for cds in (each.cds for each in gene.transcripts):
                if piece.start <= cds[0][0] and cds[-1][1] <= piece.end:
                    numbers.append(number)
                    own.append((gene.strand, WholeGene(cds, len(numbers))))
    return offers, numbers


def lattice_with(chunk, model, *kinds_of_offers):
    """The lattice, and for each kind of offer their routes through it and their numbers."""

    def candidates(*lists):
        asked = [
            Request(p.seqid, p.start, p.end, offers=tuple(x for each in own for x in each))
            for p, *own in zip(chunk.pieces, *lists, strict=True)
        ]
        return requested(chunk, asked, (), {})

    sieve = model.sieve.model_copy(update={"posterior": SIEVE, "edge_weights": model.weights})
    lattice, found = sieve(model.features, candidates(*kinds_of_offers)), []
    for each in kinds_of_offers:
        numbered = offered.genes if (offered := candidates(each).offered) else {}
        slots = [lattice.candidates.slots_of(np.array(sites)) for sites in numbered]
        found.append((list(routes(lattice, slots)), [int(n) - 1 for n in numbered.values()]))
    return lattice, *found


def values_of_parts(lattice, model, own_weights, kind, trust, spare):
    """The names of the weights, and `Block.parts` with some spare columns."""
    terms = LatticeTerms(model.features, lattice)
    names = sorted(
        n for n in terms.names if n.startswith(kind) and not n.split(".")[1].startswith(LEFT_OUT)
    )
    columns = [terms.column(name) for name in names]
    scales = [trusted(trust, *name.split(".")) for name in names]
    own = terms.scores(own_weights)
    rows = np.concatenate([np.arange(len(own)), *(at for at, _ in columns)])
    values = np.concatenate(
        [own, *(scale * v for scale, (_, v) in zip(scales, columns, strict=True))]
    )
    which = np.arange(len(names) + 1).repeat([len(own), *(len(at) for at, _ in columns)])
    return names, sparse.csr_array((values, (rows, which)), (len(own), 1 + len(names) + spare))


def block(chunk, model, own_weights, kind, trust, annotated):
    [feature] = [each for each, _ in model.features if each.name == kind]
    offers, frames = offered_frames(chunk, feature)
    true, genes = offered_isoforms(chunk, annotated)
    lattice, (frame_routes, frame_rows), (true_routes, true_rows) = lattice_with(
        chunk, model, offers, true
    )
    traits = sorted({name for each in frames for name in each})
    names, parts = values_of_parts(lattice, model, own_weights, kind, trust, len(traits))
    chunk.forget()
    count = parts.shape[0]

    def summed(lists):
        at = np.arange(len(lists)).repeat([len(each) for each in lists])
        members = np.concatenate([np.empty(0, int), *lists])
        return sparse.csr_array((np.ones(len(at)), (at, members)), (len(lists), count)) @ parts

    shortcuts = Shortcuts(lattice, frame_routes)
    whole = np.zeros((len(shortcuts.rows), parts.shape[1]))
    for row, n in zip(whole, shortcuts.rows, strict=True):
        row[1 + len(names) :] = [frames[frame_rows[n]][name] for name in traits]
    whole *= trusted(trust, kind, "offers")
    direct = summed([way.inner_parts(lattice) for way in shortcuts.routes]) + sparse.csr_array(
        whole
    )
    order = np.insert(np.arange(count), shortcuts.places, count + np.arange(len(whole)))
    by_nodes = {tuple(way.nodes.tolist()): row for row, way in enumerate(shortcuts.routes)}
    ways = [(way, genes[n]) for way, n in zip(true_routes, true_rows, strict=True) if way]
    plain = summed([np.append(way.inner_parts(lattice), way.nodes[[0, -1]]) for way, _ in ways])
    keys = [tuple(way.nodes.tolist()) for way, _ in ways]
    both = [n for n, key in enumerate(keys) if key in by_nodes]
    as_frames = plain[both] + sparse.csr_array(whole[[by_nodes[keys[n]] for n in both]])
    numbers = np.unique([gene for _, gene in ways], return_inverse=True)[1]
    role = lattice.candidates.role[lattice.slot // 3]
    return Block(
        shortcuts.graph,
        [*names, *(f"{kind}-frames.{name}" for name in traits)],
        sparse.vstack([parts, direct], "csr")[order],
        sparse.vstack([plain, as_frames], "csr"),
        np.append(numbers, numbers[both]),
        set(keys),
        (lattice.slot >= 0) * (1 + np.isin(role, (1, 8))),
        {
            e: way.nodes[1:-1].tolist()
            for e, way in zip(shortcuts.edges.tolist(), shortcuts.routes, strict=True)
        },
    )


def fitted(blocks, start, steps=20):
    """By Newton's method, which takes shorter steps after one that has failed."""
    names = sorted({name for each in blocks for name in each.names})

    def objective(values):
        weights = dict(zip(names, values, strict=True))
        total, slope, bend = (
            -RIDGE / 2 * values @ values,
            -RIDGE * values,
            RIDGE * np.eye(len(names)),
        )
        for each in blocks:
            value, own_slope, own_bend = each.log_likelihood(weights)
            rows = np.array([names.index(name) for name in each.names])
            total += value
            slope[rows] += own_slope
            bend[np.ix_(rows, rows)] += own_bend
        return total, np.linalg.solve(bend, slope)

    values, length = np.array([start.get(name, 0.0) for name in names]), 1.0
    best, step = objective(values)
    for _ in range(steps):
        total, onward = objective(values + length * step)
        if total < best:
            length /= 3
            continue
        values, gain, best, step = values + length * step, total - best, total, onward
        length = min(2 * length, 1)
        if gain < 0.5:
            break
    return dict(zip(names, values.round(2).tolist(), strict=True))


def f1(blocks, weights):
    right, predicted, annotated = sum(each.counts(weights) for each in blocks)
    return f"{200 * right / (predicted + annotated):5.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="for reads and alignments")
    options = parser.parse_args()
    sets = {}
    for *where, evidence in SETS:
        stretch = Stretch(options.data, options.work, *where)
        sets |= {(where[0], where[-1], name): list(stretch.blocks(name)) for name in evidence}
    weights = fitted([*chain(*sets.values())], json.loads(OUTPUT.read_text()))
    OUTPUT.write_text(json.dumps(weights, indent=1) + "\n")
    report(sets, weights)


def report(sets, weights):
    print("Gene F1 with no weights, with those of the other species, and with all")
    species = {key: key[0].rstrip(digits) for key in sets}
    for own in dict.fromkeys(species.values()):
        unseen = fitted([b for key in sets if species[key] != own for b in sets[key]], weights)
        for key in (key for key in sets if species[key] == own):
            print(*(f1(sets[key], each) for each in ({}, unseen, weights)), *key, flush=True)


if __name__ == "__main__":
    main()
