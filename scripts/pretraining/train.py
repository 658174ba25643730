"""Pretrain the network. Run it again with the same arguments to resume.

python -m pretraining.train DATA WORK unseen --steps N
python -m pretraining.train DATA WORK all --steps N      continues from `unseen`, on every species
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as site_loss

from pretraining.batches import Batch, draw
from pretraining.genomes import SPECIES, UNSEEN, labelled
from pretraining.network import Network

SAVE_EVERY = 250


def losses(network: Network, batch: Batch) -> torch.Tensor:
    """In nats per kb: of the labels, of each kind of site, and of the sites' motifs alone."""
    sites = [tuple(map(torch.from_numpy, each)) for each in batch.sites]
    labels, found = network(torch.from_numpy(batch.codons), sites)
    parts, motifs = [-(torch.from_numpy(batch.shares) * labels.log_softmax(2)).sum()], 0
    for kind, ((_, at, _, frame, weight), (scores, alone)) in enumerate(
        zip(sites, found, strict=True)
    ):
        true = (frame[:, None] == torch.arange(3)).float()
        # A start or a stop has one frame.
        possible = (at[:, None] % 3 == torch.arange(3)) | (kind > 1)
        parts.append(site_loss(scores, true, weight[:, None] * possible, reduction="sum"))
        motifs += site_loss(alone, true.sum(1), weight, reduction="sum")
    return 1000 * torch.stack([*parts, motifs]) / batch.codons.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("stage", choices=["unseen", "all"])
    parser.add_argument("--steps", type=int, required=True)
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    first = options.stage == "unseen"
    names = [name for name in SPECIES if not (first and name in UNSEEN)]
    genomes = {name: labelled(options.data, name, options.work) for name in names}
    network = Network()
    inner = [p for p in network.trunk.parameters() if p.ndim == 2]
    tables = [network.codon_pair, network.motif]
    rest = [p for p in network.parameters() if all(p is not other for other in inner + tables)]
    optimisers = [
        torch.optim.Muon(inner, 0.003, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(
            [{"params": tables, "weight_decay": 0.1}, {"params": rest, "weight_decay": 0}],
            0.003,
            (0.9, 0.98),
        ),
    ]
    path, done = options.work / f"{options.stage}.pt", 0
    if path.exists():
        saved = torch.load(path)
        done = saved["step"]
        for each, state in zip([network, *optimisers], saved["states"], strict=True):
            each.load_state_dict(state)
    elif not first:
        network.load_state_dict(torch.load(options.work / "unseen.pt")["states"][0])
    # Cells are many and alike, while each site decides a gene.
    importance = torch.tensor([0.15, 1.5, 1, 1, 1, 0.25])
    total, began = torch.zeros(6), time.process_time()
    for step in range(done + 1, options.steps + 1):
        rate = (0.003 if first else 0.002) * min(
            step / 150, 1, (1 - step / options.steps) / 0.6 + 0.01
        )
        parts = losses(network, draw(genomes, np.random.default_rng([first, step])))
        (parts @ importance).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        total += parts.detach()
        if step % SAVE_EVERY == 0 or step == options.steps:
            states = [each.state_dict() for each in (network, *optimisers)]
            torch.save({"step": step, "states": states}, path.with_suffix(".part"))
            path.with_suffix(".part").rename(path)
            means = (total / (step - done)).numpy().round(3)
            print(f"step {step}, {time.process_time() - began:.0f} CPU-s: {means}", flush=True)
            total, done = torch.zeros(6), step


if __name__ == "__main__":
    main()
