"""Real MPI programs on the Slurm of with-slurm.sh, whatever its MpiDefault."""
import re

import pytest

from test_real_slurm import all_at_once, slurm, submit

from mpi_programs import build_world, one_world, ranks_in  # test_real_slurm has put it on the path

NEEDS = {"mpich": "pmi2", "openmpi": "pmix"}
LAUNCH = "run sh -c '$JSL_LAUNCH ./world'"
# By name: the program, with PMI where that is chosen, and its ranks.
SHAPES = {
    "plain": ("job a { PMI; node 2 { slot { core } }; run ./world }", 2),
    "clean": ("job a { PMI; inherit-env false; slot 2 { core }; run ./world }", 2),
    "parts": ("job a { PMI; node { slot { core } }; node { slot 2 { core 2 } }; run ./world }", 3),
    "pooled": ("job a { PMI; node 2 { slot { core }; slot { core 2 } }; run ./world }", 4),
    "launched": (f"batch a {{ PMI; slot 2 {{ core }}; {LAUNCH} }}", 2),
    "held": ("batch a { PMI; node 2 { core }; job b { slot 2 { core }; run ./world } }", 2),
    "held_pooled": ("batch a { node { core 3 }; job b { PMI; core 3; tasks 2; run ./world } }", 2),
}
# Each is for Open MPI, which jsl's own choice does not suit.
CHOICES = {
    "option": 'job a { slot 2 { core }; option srun "--mpi=pmix"; run ./world }',
    "variable": 'job a { slot 2 { core }; env SLURM_MPI_TYPE = "pmix"; run ./world }',
    "exported": "batch a { slot 2 { core }; run sh -c 'SLURM_MPI_TYPE=pmix $JSL_LAUNCH ./world' }",
    "own_srun": 'batch a { slot 2 { core }; pmi "pmi2"; run srun --mpi=pmix ./world }',
    "bare_srun": 'batch a { slot 2 { core }; pmi "pmix"; run srun ./world }',
}


@pytest.fixture(scope="module")
def default():
    """The plugin of a job that names none."""
    return "pmix" if re.search(r"MpiDefault *= pmix", slurm("scontrol", "show", "config")) else "pmi2"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mpi")
    return {library: build_world(library, folder) for library in NEEDS}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory, built, default):
    sources = {f"{library}-{name}": source.replace("PMI;", "" if pmi == default else f'pmi "{pmi}";')
               for library, pmi in NEEDS.items() for name, (source, _) in SHAPES.items()}
    sources |= {f"openmpi-{name}": source for name, source in CHOICES.items()}
    sources["openmpi-unsuited"] = SHAPES["plain"][0].replace("PMI", 'pmi "pmi2"')
    folders = {name: tmp_path_factory.mktemp(name) for name in sources}
    for name, folder in folders.items():
        (folder / "world").symlink_to(built[name.split("-")[0]])
    yield from all_at_once(sources, folders)


def ranks(folder):
    """Without MPI_APPNUM, which is Slurm's to set."""
    return without_app(ranks_in("".join(path.read_text() for path in folder.glob("slurm-*.out"))))


def world(size):
    return without_app(one_world(size))


def without_app(lines):
    return [line.partition(", app")[0] for line in lines]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("library", NEEDS)
def test_the_ranks_form_one_world(outcome, library, shape):
    assert ranks(outcome(f"{library}-{shape}")[0]) == world(SHAPES[shape][1])


@pytest.mark.parametrize("choice", CHOICES)
def test_the_programs_choice_is_obeyed(outcome, choice):
    assert ranks(outcome(f"openmpi-{choice}")[0]) == world(2)


def test_open_mpi_fails_under_pmi2(outcome):
    assert not ranks(outcome("openmpi-unsuited", 1)[0])


def test_the_callers_choice_is_obeyed(tmp_path, built, monkeypatch):
    monkeypatch.setenv("SLURM_MPI_TYPE", "pmix")
    done = submit(tmp_path, f"job a {{ slot 2 {{ core }}; run {built['openmpi']} }}", "--wait")
    assert (done.returncode, ranks(tmp_path)) == (0, world(2))
