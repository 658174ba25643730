"""The RNAs and the negatives that `learned` is trained on."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from Bio.Align import PairwiseAligner

from marlow import read_annotation
from marlow.data.sequences import coded_row
from marlow.formats.alignment.reading import read_alignment
from marlow.formats.fasta import read_genome
from marlow.rna.alignment.encoding import GAP_CODE, UNKNOWN_CODE, encode, pair_rows
from marlow.rna.benchmark.labels import Label, labelled
from marlow.rna.scan.tiling import MIN_COLUMNS, STEP, WINDOW
from marlow.rna.shuffle.controls import pair_shuffles
from marlow_plugins.rna_tools.networks import TILE

#: Neither yeast nor human chromosome 4, on which the scan is judged.
ALIGNED = ("zymoseptoria/train", "human/chr1-pieces.mouse")
#: These have no alignment, so a mutated copy stands in for a relative.
UNALIGNED = ("pombe/train", "celegans/train", "arabidopsis/train", "human20/train")
GENOMES = (*ALIGNED, *UNALIGNED)
PIECES_PER_GENOME, REPEATS, PAIRS_PER_SEED = 40_000, 2000, 60
#: tRNA is one family of hundreds but much of a genome's structured RNA, so it counts as many.
TRNA, TRNA_FAMILY, TRNA_PARTS, TRNA_DRAWS = "tRNA", "RF00005", 36, 400
#: That of the benchmark's pairs.
MIN_IDENTITY = 0.55
#: The shares of examples that stand for close species: with no difference left, and with some.
IDENTICAL, CLOSE = 0.2, 0.25
#: Of the housekeeping RNAs' seeds. The long ones are cut into parts, which count as families.
SPLICEOSOMAL, PART_COLUMNS, PART_PAIRS = ("RF00020", "RF00026", "RF00619"), 400, 3
#: An annotated RNA up to this length is taken for structured, and kept out of the background.
SMALL_RNA = 400
#: A seed is aligned by structure, which would give covariation away. Genome aligners know none.
ALIGNER = PairwiseAligner(
    mode="global", match_score=2, mismatch_score=-1, open_gap_score=-5, extend_gap_score=-0.5
)


class Examples(NamedTuple):
    """Pairs of rows, each of shape (2, columns)."""

    #: By family: the benchmark's pairs, and more from its seed alignment.
    pairs: dict
    from_seeds: dict
    classes: dict
    #: For each of `GENOMES`.
    background: list
    repeats: list


def read_examples(data, random):
    pairs, from_seeds, classes = defaultdict(list), defaultdict(list), {}
    blocks = read_alignment(data / "ncrna/pairs.maf.gz")
    for number, (block, label) in enumerate(labelled(blocks, data / "ncrna/pairs.tsv")):
        if not label.held_out:
            part = f"/{number % TRNA_PARTS}" if label.rna_class == TRNA else ""
            pairs[label.family + part].append(encode(block))
            classes[label.family + part] = label.rna_class
    for block in read_alignment(data / "ncrna/families.sto.gz"):
        if not Label(family=block.family).held_out:
            from_seeds[block.family] += _seed_pairs(encode(block), random)
    for block in read_alignment(data / "families/housekeeping.sto.gz"):
        family, seed = block.family, encode(block)
        if family == TRNA_FAMILY:
            for part in range(TRNA_PARTS):
                from_seeds[f"{family}/{part}"] += _seed_pairs(seed, random, TRNA_DRAWS)
        elif family not in pairs and not Label(family=family).held_out:
            seed = seed[:, (seed != GAP_CODE).mean(axis=0) > 0.05]
            for part, piece in enumerate(
                np.array_split(seed, -(-seed.shape[1] // PART_COLUMNS), 1)
            ):
                if found := list(_seed_pairs(piece, random)):
                    name = f"{family}/{part}"
                    pairs[name], from_seeds[name] = found[:PART_PAIRS], found[PART_PAIRS:]
                    classes[name] = "snRNA" if family in SPLICEOSOMAL else "housekeeping"
    background = [list(_genomic_pieces(data / f"{each}.maf.gz", random)) for each in ALIGNED]
    background += [list(_copied_pieces(data / each, random)) for each in UNALIGNED]
    repeats = [_repeat(random) for _ in range(REPEATS)]
    return Examples(pairs, from_seeds, classes, background, repeats)


def shuffled(pair, random, count=1):
    return pair_shuffles(np.ascontiguousarray(pair), int(random.integers(2**62)), count)


def maybe_closer(pair, random):
    if (drawn := random.random()) >= IDENTICAL + CLOSE:
        return pair
    own, other = pair if GAP_CODE not in pair[0] else pair[:: random.choice([1, -1])]
    kept = random.random(len(own)) < (drawn >= IDENTICAL) * random.uniform(0.1, 0.6)
    return np.array([own, np.where(kept, other, own)])[:, own != GAP_CODE]


def in_window(pair, background, random):
    """What a scan's best-placed window sees of an RNA, with shuffled background beside it."""
    placed = _flanked(pair, background, random)
    spare = (placed.shape[1] - 3 * WINDOW) // 2
    reach = max(STEP // 2, spare)
    start = WINDOW + spare + random.integers(-reach, reach + 1)
    window = placed[:, start : start + WINDOW]
    return window if (window != GAP_CODE).mean(axis=1).min() > 0.5 else pair[:, :TILE]


def loosely_cut(pair, background, random):
    """An RNA at the ends that a scan would guess for it."""
    left, right = WINDOW - random.integers(-3, STEP // 2, size=2)
    return _flanked(pair, background, random)[:, left:-right]


def _flanked(pair, background, random):
    """With a window of background on each side and, as in a scan, no gap in the first row."""
    pieces = background[random.integers(len(background))]
    [flank] = shuffled(pieces[random.integers(len(pieces))], random)
    return np.hstack([flank[:, :WINDOW], pair[:, pair[0] != GAP_CODE], flank[:, -WINDOW:]])


def negative(pieces, random):
    """One of `pieces`, as wide as a window or as an RNA might be."""
    pair = maybe_closer(pieces[random.integers(len(pieces))], random)
    return pair[:, : WINDOW if random.random() < 0.5 else random.integers(40, TILE)]


def decoys(background, count, random):
    """Shuffled pieces of the genomes, as in a scan's controls: (count, 2, TILE)."""
    found = []
    for genome in random.integers(len(background), size=-(-count // 4)):
        pair = maybe_closer(background[genome][random.integers(len(background[genome]))], random)
        found.append(shuffled(pair, random, 4))
    return np.concatenate(found)[:count]


def _seed_pairs(seed, random, draws=PAIRS_PER_SEED):
    drawn = Counter(map(tuple, random.integers(len(seed), size=(draws, 2))))
    for first, second in drawn:
        rows = [row[row != GAP_CODE].astype(np.int32) for row in seed[[first, second]]]
        if min(map(len, rows)) < MIN_COLUMNS:
            continue
        places = ALIGNER.align(*rows)[0].indices
        pair = np.where(places < 0, GAP_CODE, [rows[0][places[0]], rows[1][places[1]]])
        if first != second and (pair[0] == pair[1]).mean() >= MIN_IDENTITY:
            yield pair.astype(np.uint8)


def _genomic_pieces(path, random):
    blocks = [encode(block) for block in read_alignment(path) if len(block.rows) > 1]
    blocks = [block[:, block[0] != GAP_CODE] for block in blocks]
    sizes = np.array([max(block.shape[1] - TILE + 1, 0) for block in blocks])
    for number in random.choice(len(blocks), PIECES_PER_GENOME, p=sizes / sizes.sum()):
        start = random.integers(sizes[number])
        piece = blocks[number][:, start : start + TILE]
        pair = piece[pair_rows(piece)]
        if (pair[:, :40] < UNKNOWN_CODE).all(axis=0).mean() > 0.5:
            yield pair


def _copied_pieces(path, random):
    """None holds an annotated small RNA."""
    sequences = {name: coded_row(letters).copy() for name, letters in read_genome(f"{path}.fa.gz")}
    for gene in read_annotation(f"{path}.gff3.gz"):
        if not gene.main.cds and gene.extent[1] - gene.extent[0] <= SMALL_RNA:
            sequences[gene.seqid][slice(*gene.extent)] = UNKNOWN_CODE
    genome = np.concatenate(list(sequences.values()))
    for start in random.integers(len(genome) - TILE, size=PIECES_PER_GENOME):
        pair = np.tile(genome[start : start + TILE], (2, 1))
        if pair.max() < UNKNOWN_CODE:
            changed = random.random(TILE) < random.uniform(0, 0.25)
            # The second bit of a code is a transition.
            pair[1, changed] ^= random.choice(np.uint8([1, 2, 2, 2, 3]), changed.sum())
            yield pair


def plain_protein(random):
    """DNA for a run of few amino acids. Runs of Asp and Glu are full of a C/D snoRNA's boxes."""
    starts = random.integers(4, size=(random.integers(1, 4), 2))
    starts[0] = (2, 0) if random.random() < 0.3 else starts[0]
    codons = np.column_stack(
        [
            random.choice(starts, TILE // 3),
            random.choice(4, TILE // 3, p=random.dirichlet([1.5] * 4)),
        ]
    )
    other = random.random(len(codons)) < random.uniform(0, 0.6)
    codons[other] = random.integers(4, size=(other.sum(), 3))
    pair = np.array([codons, codons], np.uint8)
    pair[1, random.random(len(codons)) < random.uniform(0, 0.5), 2] ^= 2
    return pair.reshape(2, -1)[:, : random.integers(WINDOW, TILE + 1)]


def _repeat(random):
    """A worn tandem repeat or a run of skewed composition, beside some plain sequence."""
    unit = random.integers(4, size=random.integers(1, 5))
    if random.random() < 0.4:  # Its own reverse complement, and so a perfect hairpin.
        unit = np.concatenate([unit, 3 - unit[::-1]])
    row = np.resize(unit, TILE)
    if random.random() < 0.25:
        row = random.choice(4, TILE, p=random.dirichlet([0.5] * 4))
    plain = random.integers(WINDOW // 2) * random.integers(2)
    row[:plain] = random.integers(4, size=plain)
    pair = np.array([row, row], np.uint8)
    for changed in (pair, pair[1]):
        worn = random.random(TILE) < random.uniform(-0.05, 0.15)
        changed[..., worn] = random.integers(4, size=worn.sum())
    return pair
