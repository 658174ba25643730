"""The `marlow` command. Each subcommand is a thin shell over a function of the `marlow` package."""

import os
import sys

from marlow.errors import MarlowError


def main() -> None:
    """Run the command line. What the user can mend ends in a message, not a traceback."""
    # Marlow runs its own threads, and OpenBLAS reads this only once, when NumPy loads.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        from marlow.cli.app import app
        from marlow.cli.messages import showing_messages

        with showing_messages():
            app(prog_name="marlow")
    except (MarlowError, OSError) as error:
        sys.exit(f"marlow: error: {error}")
    except MemoryError:
        sys.exit("marlow: error: out of memory")
    except KeyboardInterrupt:
        sys.exit(130)
