"""tests/programs/world.c, built with each MPI library, and what it prints."""
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[1] / "programs/world.c"
LIBRARIES = ["mpich", "openmpi"]


def build_world(library, folder):
    """The program's path. .ci/run installs both libraries, so nothing is skipped there."""
    if not shutil.which(f"mpicc.{library}"):
        pytest.skip(f"there is no mpicc.{library}; `sh .ci/packages install mpi` installs it")
    program = folder / f"world-{library}"
    if not program.exists():
        subprocess.run([f"mpicc.{library}", "-o", program, SOURCE], check=True)
    return program


def one_world(size, apps=None):
    """The sorted lines of a world of that size. `apps` has a digit for each rank."""
    return sorted(f"rank {rank} of {size}, sum {size * (size + 1) // 2}, app {apps[rank] if apps else 0}"
                  for rank in range(size))


def ranks_in(output):
    return sorted(line for line in output.splitlines() if line.startswith("rank "))
