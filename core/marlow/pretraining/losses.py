"""How far the network's view of a batch lies from the truth."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from marlow.genes.lattice.states import SIGNALS, Site
from marlow.genes.network.definition import INTRON, OUTSIDE, Cells, Network
from marlow.pretraining.batches import Batch, Candidates
from marlow.pretraining.labels import PARTS
from marlow.pretraining.operations import operations_on

#: What each loss counts for. Cells are many and alike, while each site decides a gene.
IMPORTANCE = {
    "coding": 0.1,
    "intron": 0.06,
    "parts": 0.012,
    "start": 1.5,
    "stop": 1.2,
    "donor": 1.0,
    "acceptor": 1.0,
    "motifs": 0.1,
}
#: Far from any exon, thousands of cells in a row are right or wrong together, and would drown all
#: else. So a cell's weight halves over this many cells, and falls to this share.
_NEAR_EXON, _FAR_FROM_EXON = 15, 0.03
#: A false site is sampled by so many times its probability, plus the least chance.
_BY_PROBABILITY, _LEAST_CHANCE = 40, 0.004


class Judged(NamedTuple):
    #: In nats, in the order of IMPORTANCE.
    losses: Tensor
    #: The sites that are called and true, that are called, and that are true.
    counts: NDArray[np.intp]


def judge(parameters: Mapping[str, Tensor], batch: Batch, rng: np.random.Generator) -> Judged:
    device = parameters["out"].device
    network = Network(parameters, operations_on(device))
    cells = network.cells(batch.bases, batch.codons)
    glance = Network({name: each.detach().cpu().numpy() for name, each in parameters.items()})
    seen = cells._replace(heads=cells.heads.detach().contiguous().cpu().numpy())
    sites, motifs, counts = [], [], np.zeros(3, np.intp)
    for kind, every in zip(SIGNALS, batch.sites, strict=True):
        # A start or a stop has one frame.
        possible = (every.at[:, None] % 3 == np.arange(3)) | (kind not in (Site.START, Site.STOP))
        true = every.frame[:, None] == np.arange(3)
        chances = np.asarray(expit(glance.sites(seen, kind, every.strand, every.at)), np.float32)
        called = possible & (chances[:, :3] > 0.5)
        counts += [np.count_nonzero(each) for each in (called & true, called, true)]
        kept, weights = _sample(every, chances[:, :3] * possible, chances[:, 3], rng)
        logits = network.sites(cells, kind, every.strand[kept], every.at[kept])
        targets = np.column_stack([true[kept], true[kept].any(axis=1)])
        weights = weights[:, None] * np.column_stack([possible[kept], np.ones(len(kept))])
        wanted, weight = (
            torch.as_tensor(e, dtype=torch.float32, device=device) for e in (targets, weights)
        )
        each = binary_cross_entropy_with_logits(logits, wanted, weight, reduction="none").sum(0)
        sites.append(each[:3].sum())
        motifs.append(each[3])
    losses = [*_cell_losses(cells, batch), *sites, torch.stack(motifs).sum()]
    return Judged(torch.stack(losses), counts)


def _sample(
    sites: Candidates,
    chances: NDArray[np.float32],
    motif: NDArray[np.float32],
    rng: np.random.Generator,
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The true sites, and the false ones that teach most, each weighted for those it stands for."""
    hardness = chances[:, 0] + chances[:, 1] + chances[:, 2] + IMPORTANCE["motifs"] * motif
    chance = np.where(sites.frame < 0, np.minimum(_BY_PROBABILITY * hardness + _LEAST_CHANCE, 1), 1)
    kept = np.flatnonzero(rng.random(len(chance)) < chance)
    return kept, 1 / chance[kept]


def _cell_losses(cells: Cells, batch: Batch) -> list[Tensor]:
    """Whether a cell codes; if not, whether it is intron; and if not, which part it is."""
    others = cells.others.T.contiguous()
    shares, near = (
        torch.as_tensor(each, dtype=torch.float32, device=others.device)
        for each in (batch.shares.reshape(-1, batch.shares.shape[2]).T.copy(), _nearness(batch))
    )
    coding = torch.vstack([cells.coding.T, others[:2].logsumexp(0)]).log_softmax(0)
    noncoding = shares[INTRON : OUTSIDE + 1]
    return [
        -(torch.vstack([shares[:INTRON], noncoding.sum(0)]) * coding).sum(),
        -(near * noncoding * others[:2].log_softmax(0)).sum(),
        -(near.sqrt() * shares[PARTS:] * others[2:].log_softmax(0)).sum(),
    ]


def _nearness(batch: Batch) -> NDArray[np.float64]:
    """Each cell's weight, by its distance from an exon on its strand."""
    coding, at = batch.shares[:, :, :INTRON].any(axis=2), np.arange(batch.shares.shape[1])
    before = np.maximum.accumulate(np.where(coding, at, -np.inf), axis=1)
    after = np.minimum.accumulate(np.where(coding, at, np.inf)[:, ::-1], axis=1)[:, ::-1]
    distance = np.minimum(at - before, after - at).ravel()
    return np.asarray(_FAR_FROM_EXON + (1 - _FAR_FROM_EXON) / (1 + distance / _NEAR_EXON))
