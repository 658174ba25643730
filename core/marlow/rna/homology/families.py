"""RNA families: Infernal's files of covariance models, and what kind of RNA each stands for."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from marlow.errors import MarlowError
from marlow.formats.files import FilePath, read_text

BUNDLE = Path(__file__).with_name("housekeeping.cm.gz")
#: A model with more columns takes seconds for each hit, and its sequence profile is enough.
LONG = 1000

#: Sequence Ontology types, by the first pattern that a family's name and description match.
_TYPES = {
    "tRNA": r"^(mt-)?tRNA(-Sec)? ",
    "rRNA": r"^\S*_rRNA",
    "riboswitch": r"riboswitch",
    "regulatory_region": r"\b(element|leader(?! RNA)|UTR|IRES|entry site|SECIS|stem-loop)\b",
    "snRNA": r"spliceosomal|^U\d+(atac)? (?!.*nucleolar)|^7SK ",
    "snoRNA": r"nucleolar|snoRNA|Cajal|^sno|^snR\d",
    "RNase_P_RNA": r"^RNaseP|^RNase_P",
    "RNase_MRP_RNA": r"^RNase_MRP",
    "SRP_RNA": r"signal recognition|_SRP ",
    "telomerase_RNA": r"telomerase",
    "vault_RNA": r"^Vault ",
    "Y_RNA": r"^Y_RNA ",
    "pre_miRNA": r"microRNA|^mir-?\d|^let-7",
    "ribozyme": r"ribozyme",
}


@dataclass(frozen=True)
class Family:
    """One covariance model. Most have no hit in a genome, so it is parsed only when needed."""

    name: str
    accession: str
    description: str
    columns: int
    #: The length of the longest hit that is expected.
    reach: int
    #: Its curators' gathering threshold, in bits.
    threshold: float | None
    text: bytes = field(repr=False)

    @property
    def type(self) -> str:
        words = f"{self.name} {self.description}"
        return next(
            (kind for kind, sign in _TYPES.items() if re.search(sign, words, re.I)), "ncRNA"
        )

    def model(self) -> Any:
        from pyhmmer.easel import Alphabet
        from pyinfernal.cm import CMFile

        with CMFile(io.BytesIO(self.text), alphabet=Alphabet.rna()) as file:
            return file.read()

    def profile(self) -> Any:
        """The hidden Markov model that follows it in the file, and knows no base pairs."""
        from pyhmmer.plan7 import HMMFile

        with HMMFile(io.BytesIO(self.text[self.text.index(b"\nHMMER3/") + 1 :])) as file:
            return file.read()


def read_families(files: Iterable[FilePath] = ()) -> list[Family]:
    """The bundled families and those of the files, which replace any of the same name."""
    families = {family.name: family for family in _bundled()}
    for path in files:
        for family in _read(path):
            try:
                if not family.model().filter_hmm.M == family.profile().M == family.columns:
                    raise ValueError("its lengths disagree")
            except (ValueError, EOFError, OSError, RuntimeError) as error:
                raise MarlowError(f"{path}: the model {family.name} is damaged: {error}") from error
            families[family.name] = family
    return list(families.values())


@cache
def _bundled() -> list[Family]:
    return _read(BUNDLE)


def _read(path: FilePath) -> list[Family]:
    with read_text(path) as stream:
        before, *models = stream.read().split("INFERNAL1/a")
    if before.strip() or not models:
        raise MarlowError(f"{path} is not a text file of Infernal 1.1's models, such as Rfam.cm")
    return [_family(f"INFERNAL1/a{text.rstrip()}\n", path) for text in models]


def _family(text: str, path: FilePath) -> Family:
    header = dict(re.findall(r"(?m)^(\w+) +(.*\S)", text[: text.find("\nCM")]))
    name = header.get("NAME", "without a name")
    if not text.endswith("\n//\n") or text.count("\n//") != 2 or "\nHMMER3/" not in text:
        raise MarlowError(f"{path}: the model {name} is cut short")
    if "ECMLC" not in header and " MATP " in text:
        raise MarlowError(f"{path}: the model {name} is not calibrated; run cmcalibrate on it")
    try:
        sizes = int(header["CLEN"]), int(header["W"])
        threshold = float(header["GA"]) if "GA" in header else None
    except (KeyError, ValueError) as error:
        raise MarlowError(f"{path}: the header of the model {name} is damaged") from error
    labels = header.get("ACC", ""), header.get("DESC", name)
    return Family(name, *labels, *sizes, threshold, text.encode())
