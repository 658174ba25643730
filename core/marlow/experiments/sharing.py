"""Sharing one set of evidence among model files that read different kinds of it."""

from collections.abc import Mapping

from marlow.errors import MarlowError
from marlow.evidence.kinds import Kind
from marlow.genes.model.model_file import ModelFile
from marlow.genes.training.supervised import check_evidence


def share_evidence(
    configs: Mapping[str, ModelFile], kinds: frozenset[Kind]
) -> dict[str, frozenset[Kind]]:
    """The kinds that each model trains with. Each must get what it needs, and none go unread."""
    shares = {name: kinds & config.reads for name, config in configs.items()}
    for name, config in configs.items():
        try:
            check_evidence(config, shares[name])
        except MarlowError as error:
            raise MarlowError(f"{name}: {error}") from error
    if unread := kinds.difference(*shares.values()):
        raise MarlowError(f"none of the models reads {' or '.join(sorted(unread))} in training")
    return shares
