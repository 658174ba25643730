"""Log lines and progress bars. They go to standard error, leaving standard output for results."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from marlow.progress import showing_bars


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = "warning: " if record.levelno >= logging.WARNING else ""
        # sys.stderr is looked up each time, as Rich replaces it to print above its bars.
        with suppress(BrokenPipeError):
            print(f"marlow: {level}{record.getMessage()}", file=sys.stderr)


@contextmanager
def showing_messages() -> Iterator[None]:
    """Show the log of Marlow and its built-in plugins, and bars if a terminal is there."""
    handler = _StandardError()
    logging.root.addHandler(handler)
    for package in ("marlow", "marlow_plugins"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        with showing_bars() if sys.stderr.isatty() else nullcontext():
            yield
    finally:
        logging.root.removeHandler(handler)
