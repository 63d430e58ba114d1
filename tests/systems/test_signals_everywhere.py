"""A `signal` reaches a job's programs once, and ends none of its scripts, on every system."""
import resource
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from every_system import PRESENT, SYSTEMS

# It takes a while over its checkpoint, so a script that did not wait for it would show.
PROGRAM = """#!/bin/bash
trap 'echo "$1 warned" >> "seen-$1"; warned=yes' USR1
touch "up-$1-$JSL_RANK"
until [[ $warned ]]; do sleep 0.2 & wait; done
sleep 1 & wait
echo "$1 saved" >> "seen-$1"
"""
TASKS = 2
# By name: the kind of job, its script, how many copies of the program that starts, and whether it has a `signal`.
CASES = {
    "script": ("job", "./program script", TASKS, True),
    "dash": ("job", "#!/bin/sh\nset -eu\n./program dash", TASKS, True),
    "waiting": ("job", "./program waiting & wait", TASKS, True),
    "direct": ("batch", "./program direct", 1, True),
    "launched": ("batch", "$JSL_LAUNCH ./program launched", TASKS, True),
    "trapped": ("batch", "trap 'kill -USR1 $p' SIGUSR1\n$JSL_LAUNCH ./program trapped & p=$!\nwait $p; wait $p",
                TASKS, True),
    "forwarded": ("batch", """$JSL_LAUNCH ./program forwarded & p=$!
        until test -e up-forwarded-0 -a -e up-forwarded-1; do sleep 0.2; done
        kill -USR1 $p; wait $p""", TASKS, False),
}


def source(system):
    # Slurm looks every 30 seconds, and sends what is due before it looks again.
    warning = f'signal "USR1", {140 if system == "slurm" else 165}s'
    return "job stack { run bash -c 'ulimit -s > stack' }\n" + "".join(
        f"""{kind} {name} {{ duration 3m; slot {TASKS} {{ core }}; {warning if is_warned else ""}
script <<END\n{script}\necho "{name} went on with $?" >> seen-{name}\nEND\n}}\n"""
        for name, (kind, script, _, is_warned) in CASES.items())


def run_on(name, folder):
    (folder / "program").write_text(PROGRAM)
    (folder / "program").chmod(0o755)
    (folder / "program.jsl").write_text(source(name))
    program = SimpleNamespace(text=source(name), number=0, jobs=[SimpleNamespace(name="")])
    bundle = SimpleNamespace(programs=[program], folder=folder, status=None)
    SYSTEMS[name].run([bundle], folder, 240)
    return bundle


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    with ThreadPoolExecutor(len(PRESENT)) as pool:
        yield {name: pool.submit(run_on, name, tmp_path_factory.mktemp(name)) for name in PRESENT}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("system", PRESENT)
def test_each_program_is_warned_once_and_its_script_goes_on(bundles, system, case):
    kind, _, copies, _ = CASES[case]
    seen = (bundles[system].result().folder / f"seen-{case}").read_text().splitlines()
    scripts = TASKS if kind == "job" else 1
    assert Counter(seen) == {f"{case} warned": copies, f"{case} saved": copies, f"{case} went on with 0": scripts}
    assert seen[-1] == f"{case} went on with 0"


@pytest.mark.parametrize("system", PRESENT)
def test_the_jobs_succeed(bundles, system):
    assert bundles[system].result().status == 0


@pytest.mark.parametrize("system", [name for name in PRESENT if name != "pods"])
def test_the_limits_of_the_caller_are_passed_on(bundles, system):
    assert resource.getrlimit(resource.RLIMIT_STACK)[0] != 4000 * 1024
    assert (bundles[system].result().folder / "stack").read_text() == "4000\n"
