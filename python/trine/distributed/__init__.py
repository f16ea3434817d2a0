"""Several processes that work as one, over MPI and NCCL.

    import trine as tr

    world = tr.distributed.world()
    x = tr.full(3, world.rank + 1.0, device=tr.distributed.local_device())
    print(world.all_reduce(x))

Start it with `mpirun -n 4 python script.py`. Without a launcher it is a world of one.
"""

from .._core import CommunicationError
from ._averaging import backward_and_average
from ._communicator import Communicator, ReduceOp, local_device, world
from ._partitioned import PartitionedMatrix, partitioned_operator

__all__ = [
    "CommunicationError",
    "Communicator",
    "PartitionedMatrix",
    "ReduceOp",
    "backward_and_average",
    "local_device",
    "partitioned_operator",
    "world",
]
