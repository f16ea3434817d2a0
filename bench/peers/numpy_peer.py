"""a + b on 16 float64 elements in NumPy. peer.hpp describes the protocol."""

import sys
import timeit

UNAVAILABLE_STATUS = 77


def main() -> int:
    try:
        import numpy as np
    except ImportError:
        print(f"{sys.executable} has no NumPy", end="")
        return UNAVAILABLE_STATUS
    a, b = np.arange(16.0), np.full(16, 0.5)
    if (a + b).tolist() != [place + 0.5 for place in range(16)]:
        print("wrong result", end="")
        return 1
    # The set-up makes the operands local names, which are the quickest to look up.
    timer = timeit.Timer("a + b", setup="a, b = operands", globals={"operands": (a, b)})
    print(f"NumPy {np.__version__}", flush=True)
    for line in sys.stdin:
        print(timer.timeit(int(line)), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
