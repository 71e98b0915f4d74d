"""The `isobit` command."""

import signal
import sys

from ._check import COMMAND
from ._native import run_command


def main() -> int:
    # No Python code runs until the command is over, so Python's handler would put Ctrl-C off until then.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(COMMAND[0], COMMAND[1:], sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
