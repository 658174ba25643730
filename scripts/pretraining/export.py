"""Write a checkpoint as the arrays that the `pretrained` feature reads.

python -m pretraining.export WORK/all.pt pretrained.npz
"""

import sys

import numpy as np
import torch

from pretraining.network import FINE, HIDDEN, Network


def arrays_of(network: Network) -> dict[str, np.ndarray]:
    arrays = {
        name: each.T if each.ndim == 2 else each for name, each in network.trunk.named_parameters()
    }
    arrays["down.weight"] = arrays["down.weight"] / 3  # The frames are summed, not averaged.
    # One layer gives the sites' context and the labels, filled up to a width that the kernel takes.
    spare = 96 - HIDDEN - 3
    heads = network.context, network.label
    arrays["heads.weight"] = torch.cat([*(h.weight for h in heads), torch.zeros(spare, FINE)]).T
    arrays["heads.bias"] = torch.cat([*(h.bias for h in heads), torch.zeros(spare)])
    arrays["embedding"] = network.embedding().view(65, 65, -1)
    arrays["motif"] = network.motif.view(4, -1, 5, HIDDEN)
    arrays |= {"places": network.places(), "out": network.out, "out_bias": network.out_bias}
    return {name: each.detach().numpy().astype(np.float16, "C") for name, each in arrays.items()}


if __name__ == "__main__":
    trained = Network()
    trained.load_state_dict(torch.load(sys.argv[1])["states"][0])
    np.savez_compressed(sys.argv[2], **arrays_of(trained))
