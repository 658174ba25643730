"""The configurations of IGV and JBrowse 2. Every path in them is relative to their own folder."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from marlow.report.browsers.tracks import Track

GENOME = "genome.fa.gz"
_FIRST_VIEW = 50_000
_IGV_TYPES = {"gff3": "annotation", "bed": "annotation", "bedgraph": "wig", "bam": "alignment"}
#: The type of the track, that of its adapter, and the adapter's key for the file.
_JBROWSE_TYPES = {
    "gff3": ("FeatureTrack", "Gff3TabixAdapter", "gffGzLocation"),
    "bed": ("FeatureTrack", "BedTabixAdapter", "bedGzLocation"),
    "bedgraph": ("QuantitativeTrack", "BedGraphTabixAdapter", "bedGraphGzLocation"),
    "bam": ("AlignmentsTrack", "BamAdapter", "bamLocation"),
}


class Indexed(NamedTuple):
    track: Track
    #: ".tbi" or ".csi".
    suffix: str


def _name_of(lengths: Mapping[str, int]) -> str:
    """Browsers remember genomes by name, so two must differ. A pipe would have no name to give."""
    return f"genome-{zlib.crc32(repr(sorted(lengths.items())).encode()):08x}"


def igv_genome(lengths: Mapping[str, int], tracks: Sequence[Indexed]) -> dict[str, Any]:
    """A genome with its tracks, as both the desktop's IGV and igv.js define one."""
    return {
        "id": _name_of(lengths),
        "name": _name_of(lengths),
        "fastaURL": GENOME,
        "indexURL": f"{GENOME}.fai",
        "gziIndexURL": f"{GENOME}.gzi",
        "compressedIndexURL": f"{GENOME}.gzi",  # The same, in igv.js's words.
        "tracks": [_igv_track(*each) for each in tracks],
    }


def _igv_track(track: Track, suffix: str) -> dict[str, Any]:
    return {
        "name": track.title,
        "type": _IGV_TYPES[track.form],
        "format": track.form,
        "url": track.file,
        "indexURL": track.file + suffix,
        "color": track.colour,
        **({"nameField": track.label} if track.label else {}),
        **({"autoscale": True} if track.form == "bedgraph" else {"displayMode": "EXPANDED"}),
    }


def jbrowse_configuration(lengths: Mapping[str, int], tracks: Sequence[Indexed]) -> dict[str, Any]:
    """It opens at the start of the longest sequence, with all tracks but the single reads."""
    assembly, longest = _name_of(lengths), max(lengths, key=lengths.__getitem__)
    first_view = f"{longest}:1-{min(lengths[longest], _FIRST_VIEW)}"
    adapter = {
        "type": "BgzipFastaAdapter",
        "fastaLocation": _location(GENOME),
        "faiLocation": _location(f"{GENOME}.fai"),
        "gziLocation": _location(f"{GENOME}.gzi"),
    }
    sequence = {"type": "ReferenceSequenceTrack", "trackId": GENOME, "adapter": adapter}
    shown = [track.file for track, _ in tracks if track.form != "bam"]
    start = {"assembly": assembly, "loc": first_view, "tracks": shown}
    view = {"id": "view", "type": "LinearGenomeView", "init": start}
    return {
        "assemblies": [{"name": assembly, "sequence": sequence}],
        "tracks": [_jbrowse_track(assembly, *each) for each in tracks],
        "defaultSession": {"name": "Marlow", "views": [view]},
    }


def _jbrowse_track(assembly: str, track: Track, suffix: str) -> dict[str, Any]:
    kind, adapter, key = _JBROWSE_TYPES[track.form]
    index = {"indexType": suffix[1:].upper(), "location": _location(track.file + suffix)}
    # By default a graph is drawn only where it has under one value for every three pixels.
    graph = {"type": "LinearWiggleDisplay", "displayId": track.file, "maxFeatureScreenDensity": 200}
    return {
        "type": kind,
        "trackId": track.file,
        "name": track.title,
        "assemblyNames": [assembly],
        "adapter": {"type": adapter, key: _location(track.file), "index": index},
        "displays": [graph] if track.form == "bedgraph" else [],
    }


def _location(file: str) -> dict[str, str]:
    return {"uri": quote(file), "locationType": "UriLocation"}
