"""The `trine` command, which is also `python -m trine`."""

import os
import signal
import sys

from . import _core


def main() -> int:
    """Runs the command on the process's arguments, and returns its exit status."""
    # As for any native program, Ctrl-C and a closed pipe end it at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_command([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
