"""The `isobit` command."""

import signal
import sys
import sysconfig

from ._native import run_command


def main() -> int:
    # No Python code runs until the command is over, so Python's handler would put Ctrl-C off until then.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # `check` and `fuzz` start the first word again, as their workers.
    return run_command([f"{sysconfig.get_path('scripts')}/isobit", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
