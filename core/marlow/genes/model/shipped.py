"""The trained models that come with Marlow, and their cards."""

from pathlib import Path

from marlow.errors import MarlowError, unknown_name
from marlow.formats.files import FilePath
from marlow.genes.model.trained import Model
from marlow.plugin.base import Settings

#: Holds NAME.marlow and its card, NAME.json.
MODELS = Path(__file__).parents[2] / "configs" / "models"
#: What `predict` uses and self-training starts from, unless another is named.
DEFAULT_MODEL = "eukaryote"


class Source(Settings):
    """One species' part in a model: what it was trained on, and how it does on the rest."""

    species: str
    credit: str
    trained_on: str
    training_genes: int
    tested_on: str
    #: In percent. A gene is right if its whole CDS is.
    gene_f1: float
    exon_f1: float


class Card(Settings):
    """What a shipped model learned from, how accurate it is, and the command that rebuilds it."""

    name: str
    description: str
    data: tuple[Source, ...]
    rebuild: str


def shipped_models() -> dict[str, Path]:
    """The archives, by name."""
    return {path.stem: path for path in sorted(MODELS.glob("*.marlow"))}


def list_models() -> dict[str, Card]:
    """The cards of the trained models that come with Marlow, by name."""
    return {
        name: Card.model_validate_json(path.with_suffix(".json").read_bytes())
        for name, path in shipped_models().items()
    }


def model_path(name_or_path: FilePath) -> Path:
    """Where a model is. A shipped name wins over a file of that name, which is `./NAME`."""
    shipped, name, path = shipped_models(), str(name_or_path), Path(name_or_path)
    if name in shipped:
        return shipped[name]
    if path.name == path.stem == name and not path.exists():
        raise MarlowError(unknown_name("trained model", name, shipped))
    return path


def load_model(model: FilePath | Model) -> Model:
    """Read a shipped model by its name, or any other by its path, unless it is read already."""
    return model if isinstance(model, Model) else Model.load(model_path(model))
