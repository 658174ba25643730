from collections.abc import Iterable

class Lines:
    """Those of one gene. `seqid` is already escaped."""

    def __init__(self, seqid: str, source: str, strand: str) -> None: ...
    def of(
        self,
        kind: str,
        span: tuple[int, int] | tuple[int, int, str],
        tags: str,
        probability: float | None = None,
        phase: int | str = ".",
    ) -> str:
        """One line. The span is zero-based and half-open, and may have a strand of its own."""

def sorted_lines(lines: Iterable[str], seqids: Iterable[str]) -> list[str]:
    """By their sequence, these first and then as met, and by start. Ties keep their order."""
