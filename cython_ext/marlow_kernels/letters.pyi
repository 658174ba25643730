def line_ends(text: bytes) -> int:
    """Their number. `bytes.count` takes ten times as long."""

def unwrapped(text: bytes) -> bytes:
    """Without its line ends."""

def is_plain(letters: bytes) -> bool:
    """Whether all are A, C, G, T or N, in either case."""

def wrapped(letters: str, width: int) -> str:
    """As lines of this width, each with its line end."""

def numbered(letters: bytes, before: int, embl: bool) -> str:
    """As GenBank or EMBL has them after so many others: six words of ten on each line."""
