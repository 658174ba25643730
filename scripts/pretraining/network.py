"""The network: three reading frames that share weights, and two coarser levels without a frame.

A cell is 12 bases. The middle level has a step of 48 bases and the top one of 192, which lets it
see some 8 kb to each side. The two strands exchange what they see at the middle level.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv2d, relu

from pretraining.batches import CELL, WIDTH

EMBEDDING, FINE, COARSE, HIDDEN = 16, 48, 96, 64


class Conv(nn.Module):
    """Along the last axis. The weights are a matrix, which is what the optimiser works on."""

    def __init__(self, inputs, outputs, width=1, dilation=1, stride=1, gain=1.0):
        super().__init__()
        self.width, self.dilation, self.stride = width, dilation, stride
        scale = gain / (width * inputs) ** 0.5
        self.weight = nn.Parameter(scale * torch.randn(outputs, width * inputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.view(len(self.weight), 1, self.width, -1).permute(0, 3, 1, 2)
        padding = self.dilation * (self.width // 2) if self.stride == 1 else 0
        return conv2d(x, weight, self.bias, (1, self.stride), (0, padding), (1, self.dilation))


class Block(nn.Module):
    def __init__(self, channels, dilation, deep=True):
        super().__init__()
        self.wide = Conv(channels, channels, 3, dilation, gain=1.0 if deep else 0.5)
        self.mix = Conv(channels, channels, gain=0.4) if deep else None

    def forward(self, x: Tensor) -> Tensor:
        return x + (self.mix(relu(self.wide(x))) if self.mix else self.wide(relu(x)))


def _repeated(x: Tensor) -> Tensor:
    return nn.functional.interpolate(x, scale_factor=(1, 4))


class Trunk(nn.Module):
    """From embedded cells (strands, 64, frames, cells) to what it knows of each cell and frame."""

    def __init__(self):
        super().__init__()
        self.stem = Conv(4 * EMBEDDING, FINE, gain=1.4)
        self.fine = nn.Sequential(Block(FINE, 1, False), Block(FINE, 2, False))
        self.down = Conv(FINE, COARSE, 4, stride=4, gain=1.4)
        self.middle = nn.Sequential(*(Block(COARSE, d) for d in (1, 2, 4)))
        self.opposite = Conv(COARSE, COARSE, gain=0.3)
        self.further_down = Conv(COARSE, COARSE, 4, stride=4)
        self.top = nn.Sequential(*(Block(COARSE, d) for d in (1, 2, 4, 8, 16)))
        self.up = Conv(COARSE, COARSE, gain=0.4)
        self.middle_again = nn.Sequential(Block(COARSE, 3), Block(COARSE, 1))
        self.further_up = Conv(COARSE, FINE, gain=0.5)
        self.fine_again = nn.Sequential(Block(FINE, 4, False), Block(FINE, 1, False))

    def forward(self, cells: Tensor) -> Tensor:
        fine = self.fine(self.stem(cells))
        middle = self.middle(self.down(avg_pool2d(relu(fine), (3, 1))))
        partner = torch.arange(middle.shape[0]).view(-1, 2).flip(1).flatten()
        middle = middle + self.opposite(middle)[partner].flip(3)
        middle = middle + _repeated(self.up(self.top(self.further_down(middle))))
        fine = fine + _repeated(self.further_up(self.middle_again(middle)))
        return relu(self.fine_again(fine))


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.codon = nn.Parameter(0.7 * torch.randn(65, EMBEDDING))
        self.codon_pair = nn.Parameter(torch.zeros(65, 65, EMBEDDING))
        self.trunk = Trunk()
        #: Coding in this frame, intron, and neither.
        self.label = nn.Linear(FINE, 3)
        self.context = nn.Linear(FINE, HIDDEN)
        self.motif = nn.Parameter(0.08 * torch.randn(4, WIDTH * 5, HIDDEN))
        self.place = nn.Parameter(torch.zeros(4, CELL, HIDDEN))
        self.phase = nn.Parameter(torch.zeros(4, 3, HIDDEN))
        #: By kind: for the site in its context, and for its motif alone.
        self.out = nn.Parameter(0.1 * torch.randn(4, 2, HIDDEN))
        self.out_bias = nn.Parameter(torch.full((4, 2), -5.0))

    def embedding(self) -> Tensor:
        """By a codon and the next: so it sees every word of six bases, splice sites among them."""
        return (self.codon[:, None] + self.codon_pair).flatten(0, 1)

    def places(self) -> Tensor:
        """By kind of site, its place in its cell, and frame."""
        phases = (torch.arange(CELL)[:, None] - torch.arange(3)) % 3
        return self.place[:, :, None] + self.phase[:, phases]

    def forward(self, codons: Tensor, sites) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        words = 65 * codons + nn.functional.pad(codons[:, 3:], (0, 3), value=64)
        words = words.view(len(codons), -1, 3).transpose(1, 2).reshape(-1)
        cells = self.embedding().index_select(0, words).view(len(codons), 3, -1, 4 * EMBEDDING)
        with torch.autocast("cpu", torch.bfloat16):
            out = self.trunk(cells.bfloat16().permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
            scores = self.label(out).float()
        labels = torch.cat([scores[..., 0].transpose(1, 2), scores[..., 1:].mean(1)], 2)
        frames = torch.arange(3)
        rows, at = (torch.cat([each[i] for each in sites]) for i in (0, 1))
        index = (3 * rows[:, None] + frames) * out.shape[2] + (at // CELL)[:, None]
        context = self.context(out.flatten(0, 2).index_select(0, index.flatten()).float())
        contexts = context.view(-1, 3, HIDDEN).split([len(each[0]) for each in sites])
        found = []
        for kind, (_, at, window, *_) in enumerate(sites):
            motif = torch.eye(5).index_select(0, window.flatten().long()).view(-1, 5 * WIDTH)
            motif = motif @ self.motif[kind]
            hidden = relu(
                motif[:, None] + contexts[kind] + self.places()[kind].index_select(0, at % CELL)
            )
            own, alone = self.out[kind]
            bias = self.out_bias[kind]
            found.append((hidden @ own + bias[0], relu(motif) @ alone + bias[1]))
        return labels, found
