"""The `marlow` command. Each subcommand is a thin shell over a function of the `marlow` package."""

import atexit
import gc
import io
import os
import sys

from marlow.errors import MarlowError


def main() -> None:
    """Run the command line. What the user can mend ends in a message, not a traceback."""
    # Marlow runs its own threads, and OpenBLAS reads this only once, when NumPy loads.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(10_000)  # Imports and genes make many objects, and few cycles.
    atexit.register(gc.freeze)  # Or Python would search them all for cycles as it exits.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A file name need not be UTF-8.
            stream.reconfigure(errors="backslashreplace")
    try:
        from marlow.cli.app import app
        from marlow.cli.messages import showing_messages

        with showing_messages():
            app(prog_name="marlow")
    except (MarlowError, OSError) as error:
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again as it exits, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"marlow: error: {error}")
    except MemoryError:
        sys.exit("marlow: error: out of memory")
    except KeyboardInterrupt:
        sys.exit(130)
