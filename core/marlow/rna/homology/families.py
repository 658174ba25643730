"""RNA families: Infernal's files of covariance models, and what kind of RNA each stands for."""

import io
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from marlow.errors import MarlowError
from marlow.formats.files import FilePath, read_text
from marlow.rna.homology.damage import check_model
from marlow.rna.homology.unpaired import with_one_pair

BUNDLE = Path(__file__).with_name("housekeeping.cm.gz")
MITOCHONDRIAL = Path(__file__).parents[2] / "configs" / "organelles" / "rnas.hmm.gz"
#: The bits that a hit of one of those needs.
_MITOCHONDRIAL_BITS = {"tRNA": 25.0, "rRNA": 50.0}
#: Whose profiles suit each genetic code.
_CLADES = dict.fromkeys((2, 5, 9, 13, 14, 21, 24, 33), ("mammalia", "insecta")) | {
    1: ("dikarya",),
    3: ("dikarya",),
    4: ("dikarya", "mammalia", "insecta"),
}
#: A model with more columns takes seconds for each hit, and its sequence profile is enough.
LONG = 1000
#: No family's reach comes near it.
_LONGEST_HIT = 100_000
#: In characters. The file is held whole, and Rfam.cm has some 330 million.
_LARGEST_FILE = 1_000_000_000
_FIRST_WORD = "INFERNAL1/a"

#: Sequence Ontology types, by the first pattern that a family's name and description match.
_TYPES = {
    "tRNA": r"^tRNA(-Sec)? |^mt-tRNA",
    "rRNA": r"^\S*_rRNA",
    "group_II_intron": r"group II\b.*\bintron",
    "group_I_intron": r"group I\b.*\bintron",
    "direct_repeat": r"CRISPR.*repeat",
    "riboswitch": r"riboswitch|aptamer",
    "ribozyme": r"ribozyme",
    "regulatory_region": r"\b(element|(?<!spliced )leader|[35]?UTR|IRES|site|SECIS|signal(?! recog)"
    r"|stem.loop|hairpin|pseudo-?knot|insertion sequence|frameshift|motif|promoter|enhancer|dr1"
    r"|thermo(meter|regulator)|mRNA|cis-\w+|CAESAR)\b|(?-i: [a-z]{3}[A-Z]\S* RNA$)",
    "snRNA": r"spliceosomal|^U\d+(atac)? (?!.*nucleolar)|^7SK ",
    "snoRNA": r"nucleolar|snoRNA|Cajal|^sno|^snR\d",
    "RNase_P_RNA": r"^RNaseP|^RNase_P",
    "RNase_MRP_RNA": r"^RNase_MRP",
    "SRP_RNA": r"signal recognition|_SRP ",
    "telomerase_RNA": r"telomerase",
    "vault_RNA": r"^Vault ",
    "Y_RNA": r"^Y_RNA ",
    "pre_miRNA": r"microRNA|^mir-?\d|^let-7",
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

    @property
    def by_profile(self) -> bool:
        """Whether it is sought without its base pairs."""
        return self.columns > LONG or not self.text.startswith(b"INFERNAL")

    def model(self) -> Any:
        from pyhmmer.easel import Alphabet
        from pyinfernal.cm import CMFile

        with CMFile(
            io.BytesIO(with_one_pair(self.text.decode()).encode()), alphabet=Alphabet.rna()
        ) as file:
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
                _check(family)
            except (ValueError, EOFError, OSError, RuntimeError) as error:
                raise MarlowError(f"{path}: the model {family.name} is damaged: {error}") from error
            families[family.name] = family
    return list(families.values())


def _check(family: Family) -> None:
    from marlow.homology.profiles import checked_profile

    text = family.text.decode()
    check_model(_header(text, "\nCM"), text)
    profile = checked_profile(text[text.index("\nHMMER3/") + 1 :])
    if not (profile.alphabet.is_rna() and profile.consensus):
        raise ValueError("its profile is not of RNA, or has no consensus")
    if not ((model := family.model()) and model.filter_hmm.M == profile.M == family.columns):
        raise ValueError("its lengths disagree")


def for_organelle(families: Iterable[Family], table: int) -> list[Family]:
    """The families to seek in an organelle with this genetic code."""
    clades = _CLADES.get(table, ())
    own = [family for family in _mitochondrial() if family.name.endswith(clades)]
    return [family for family in families if not family.name.endswith("_rRNA_eukarya")] + own


@cache
def _mitochondrial() -> list[Family]:
    """Sequence profiles of the RNAs that have changed too much for Rfam's models."""
    families = []
    with read_text(MITOCHONDRIAL) as stream:
        for text in stream.read().split("//\n")[:-1]:
            header = _header(text, "\nHMM ")
            name, sizes = header["NAME"], (int(header["LENG"]), int(header["MAXL"]))
            bits = _MITOCHONDRIAL_BITS["rRNA" if "_rRNA" in name else "tRNA"]
            families.append(Family(name, "", name, *sizes, bits, f"\n{text}//\n".encode()))
    return families


@cache
def _bundled() -> list[Family]:
    return _read(BUNDLE)


def _read(path: FilePath) -> list[Family]:
    with read_text(path) as stream:
        blocks = [stream.read(1 << 20).lstrip()]
        if not blocks[0].startswith(_FIRST_WORD):
            raise MarlowError(
                f"{path} is not a text file of Infernal 1.1's models, such as Rfam.cm"
            )
        while block := stream.read(1 << 20):
            blocks.append(block)
            if len(blocks) << 20 > _LARGEST_FILE:
                raise MarlowError(f"{path} has over {_LARGEST_FILE:,} characters")
    models = "".join(blocks).split(_FIRST_WORD)[1:]
    blocks.clear()
    return [_family(f"{_FIRST_WORD}{text.rstrip()}\n", path) for text in models]


def _header(text: str, end: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^(\w+)[^\S\n]+(.*\S)", text[: text.find(end)]))


def _family(text: str, path: FilePath) -> Family:
    header = _header(text, "\nCM")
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
    if sizes[1] > _LONGEST_HIT or not math.isfinite(threshold or 0):
        raise MarlowError(f"{path}: the W or GA line of the model {name} is damaged")
    labels = header.get("ACC", ""), header.get("DESC", name)
    return Family(name, *labels, *sizes, threshold, text.encode())
