"""Reading profile HMMs, and searching proteins with them."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

from pyhmmer import hmmsearch
from pyhmmer.easel import Alphabet, DigitalSequenceBlock, TextSequence
from pyhmmer.plan7 import HMM, HMMFile

from marlow.errors import file_error
from marlow.formats.files import FilePath, read_lines
from marlow.parallel import usable_cpus

Profile: TypeAlias = "HMM[Any]"

#: HMMER's limit. The rest of a longer protein is not searched.
LONGEST_PROTEIN = 100_000
#: In lines. A profile has three for each of its columns, which are under 100,000.
_LONGEST_PROFILE = 310_000
_REQUIRED = {"NAME": r"\S", "LENG": r"[1-9]\d{0,4}\s", "ALPH": r"\w", "STATS": "LOCAL"}


@dataclass(frozen=True)
class ProfileHit:
    """One stretch of a protein that matches a profile. Coordinates are 0-based and half-open."""

    profile: str
    accession: str
    description: str
    protein: str
    #: In bits, for all of the protein's stretches together, as is the E-value.
    score: float
    evalue: float
    #: For this stretch alone.
    domain_score: float
    start: int
    end: int
    profile_start: int
    profile_end: int
    profile_length: int


def read_profiles(path: FilePath) -> Iterator[Profile]:
    """Stream the protein profiles of a HMMER text file, compressed or not."""
    return parse_profiles(read_lines(path), path)


def parse_profiles(lines: Iterable[str], path: FilePath) -> Iterator[Profile]:
    """As `read_profiles`, from lines with their ends. `path` is for messages."""
    record: list[str] = []
    first = 0
    for number, line in enumerate(lines, 1):
        if not record:
            if not line.strip():
                continue
            first, line = number, line.lstrip("\ufeff")
            if not line.startswith("HMMER3"):
                raise file_error(path, number, "expected a profile HMM that starts with 'HMMER3'")
        record.append(line)
        if line.startswith("//"):
            yield _profile("".join(record), path, first)
            record = []
        elif len(record) > _LONGEST_PROFILE:
            break
    if record:
        raise file_error(path, first, "this profile is cut short: it lacks its last line, '//'")
    if not first:
        raise file_error(path, None, "holds no profile HMMs")


def checked_profile(text: str) -> Profile:
    """One profile, of any alphabet. A ValueError names any damage."""
    header, _, body = text.partition("\nHMM ")
    # pyhmmer would crash on some such profiles, or fail only in the search.
    for tag, value in _REQUIRED.items():
        if not re.search(rf"^{tag} +{value}", header, re.MULTILINE):
            raise ValueError(f"it lacks a sound {tag} line")
    if re.search(r"^[ \t]*(GA|TC|NC)\s", header.partition("\nALPH")[0], re.MULTILINE):
        raise ValueError("its cutoffs come before its ALPH line")
    if "nan" in body.lower() or not body.isascii():
        raise ValueError("a probability is not a number")
    try:
        with HMMFile(io.BytesIO(text.encode())) as file:
            profile = next(file)
        # HMMER reads a word that is no number as 0; then the probabilities do not add up.
        profile.validate(tolerance=0.01)
    except (ValueError, EOFError, RuntimeError, StopIteration) as error:
        # pyhmmer's InvalidHMM cannot be printed.
        raise ValueError(getattr(error, "message", error)) from None
    return profile


def _profile(text: str, path: FilePath, line: int) -> Profile:
    try:
        profile = checked_profile(text)
    except ValueError as error:
        raise file_error(path, line, f"this profile is damaged: {error}") from None
    if not profile.alphabet.is_amino():
        raise file_error(path, line, f"'{profile.name}' is a profile of DNA or RNA, not of protein")
    if profile.consensus is None:
        profile.set_consensus(None)
    return profile


def search_profiles(
    profiles: Iterable[Profile],
    proteins: Mapping[str, str],
    *,
    threads: int | None = 1,
    evalue: float = 1e-5,
    own_cutoffs: bool = True,
) -> list[ProfileHit]:
    """The hits, by profile in the order given, then best protein first, then along the protein.

    A profile's gathering cutoff, or failing that its trusted one, decides what is a hit. For a
    profile with neither, or without `own_cutoffs`, `evalue` does, among these proteins.
    """
    names = list(proteins)
    if not names:
        return []
    amino = Alphabet.amino()
    targets: Any = DigitalSequenceBlock(
        amino,
        (
            TextSequence(name=str(number), sequence=letters[:LONGEST_PROTEIN]).digitize(amino)
            for number, letters in enumerate(proteins.values())
        ),
    )
    hits, cpus = [], threads or usable_cpus()
    for cutoff, alike in groupby(profiles, _cutoff if own_cutoffs else lambda _: None):
        limits: dict[str, Any] = {"bit_cutoffs": cutoff} if cutoff else {"E": evalue}
        for found in hmmsearch(alike, targets, cpus=cpus, parallel="queries", **limits):
            profile = found.query
            hits += [
                ProfileHit(
                    profile=profile.name,
                    accession=profile.accession or "",
                    description=profile.description or "",
                    protein=names[int(hit.name)],
                    score=hit.score,
                    evalue=hit.evalue,
                    domain_score=domain.score,
                    start=domain.alignment.target_from - 1,
                    end=domain.alignment.target_to,
                    profile_start=domain.alignment.hmm_from - 1,
                    profile_end=domain.alignment.hmm_to,
                    profile_length=profile.M,
                )
                for hit in found.reported
                for domain in hit.domains.reported
            ]
    return hits


def _cutoff(profile: Profile) -> str | None:
    if profile.cutoffs.gathering_available():
        return "gathering"
    return "trusted" if profile.cutoffs.trusted_available() else None
