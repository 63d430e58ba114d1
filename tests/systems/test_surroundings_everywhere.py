"""A job's directory, umask, variables and time limit, and the signal of the batch that holds it, on every system."""
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from every_system import PRESENT, SYSTEMS

NAMES = [name for name in PRESENT if name != "pods"]  # pods have no caller, and hold no jobs
VARIABLES = {"IFS": ":", "PS1": "p", "OLDPWD": "/q", "RANDOM": "42", "SHELLOPTS": "errexit", "OPTIND": "7"}
ENV = "; ".join(f'env {name} = "{value}"' for name, value in VARIABLES.items())
SHOW = 'stderr "/dev/null"; run printenv ' + " ".join(VARIABLES)
WAITER = """#!/bin/bash
trap 'echo "$1" >> "seen-$2"; exit 0' "$1"
for _ in {1..750}; do sleep 0.2 & wait; done
"""
SLOTS = "node 2 { slot { core } }"


def programs(system):
    # Two instances of Flux must start first. Slurm looks every 30 seconds, and sends what is due before it looks again.
    warned = f'{SLOTS}; duration 4m; signal "USR1", {165 if system == "flux" else 190}s'
    return {
        "lost": """job a { cwd "/no/such/dir"; run touch HERE/wrong }
                   job b { after a; run touch wrong }
                   batch c { cwd "/no/such/dir"; run touch HERE/wrong }
                   batch d { cwd "/no/such/dir"; job i { cwd "HERE"; run touch wrong } }
                   batch e { job i { cwd "no-such-dir"; run touch HERE/wrong } }""",
        "umask": """job a { run sh -c 'umask > job' }
                    batch b { job i { run sh -c 'umask > held' } }
                    batch c { run sh -c 'umask > script; umask 077; $JSL_LAUNCH sh -c "umask > launched"' }""",
        "variables": f"""job a {{ {ENV}; stdout "job"; {SHOW} }}
                         batch b {{ {ENV}; stdout "script"; {SHOW} }}
                         batch c {{ {ENV}; job i {{ stdout "held"; {SHOW} }} }}""",
        "limit": """job a { duration 10s; run ./waiter TERM job }
                    job b { after a; run touch wrong }
                    batch c { duration 45s; run ./waiter TERM script }""",
        "signal": f"""batch a {{ {warned}; job i {{ {SLOTS}; run ./waiter USR1 held }} }}
                      batch b {{ {warned}; batch i {{ {SLOTS}; job j {{ {SLOTS}; run ./waiter USR1 nested }} }} }}
                      batch c {{ {warned}; batch i {{ {SLOTS}; script <<END
                        $JSL_LAUNCH ./waiter USR1 launched
                      END
                      }} }}""",
    }


def run_on(name, root):
    bundles = {}
    for case, text in programs(name).items():
        folder = root / case
        folder.mkdir()
        (folder / "waiter").write_text(WAITER)
        (folder / "waiter").chmod(0o755)
        (folder / "program.jsl").write_text(text.replace("HERE", str(folder)))
        bundles[case] = SimpleNamespace(folder=folder, status=None)
    SYSTEMS[name].run(bundles.values(), root, 400)
    return bundles


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with ThreadPoolExecutor() as pool:
        yield {name: pool.submit(run_on, name, tmp_path_factory.mktemp(name)) for name in NAMES}


def seen(bundle, *names):
    return [(bundle.folder / name).read_text().split() for name in names]


@pytest.mark.parametrize("system", NAMES)
def test_a_job_fails_without_its_directory(results, system):
    bundle = results[system].result()["lost"]
    assert bundle.status == 1 and not (bundle.folder / "wrong").exists()


@pytest.mark.parametrize("system", NAMES)
def test_the_umask_of_the_caller_is_passed_on(results, system):
    assert seen(results[system].result()["umask"], "job", "held", "script", "launched") == [["0027"]] * 3 + [["0077"]]


@pytest.mark.parametrize("place", ["job", "script", "held"])
@pytest.mark.parametrize("system", NAMES)
def test_variables_that_mean_something_to_a_shell_arrive(results, system, place):
    assert seen(results[system].result()["variables"], place) == [list(VARIABLES.values())]


@pytest.mark.parametrize("system", NAMES)
def test_the_time_limit_brings_term_and_fails_the_job(results, system):
    bundle = results[system].result()["limit"]
    assert seen(bundle, "seen-job", "seen-script") == [["TERM"]] * 2
    assert bundle.status == 1 and not (bundle.folder / "wrong").exists()


@pytest.mark.parametrize("place", ["held", "nested", "launched"])
@pytest.mark.parametrize("system", NAMES)
def test_the_signal_of_a_batch_reaches_the_jobs_that_it_holds(results, system, place):
    bundle = results[system].result()["signal"]
    assert seen(bundle, f"seen-{place}") == [["USR1"] * 2] and bundle.status == 0
