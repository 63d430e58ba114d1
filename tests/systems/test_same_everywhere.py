"""Runs generated programs on every system, and holds what each task saw to one model.

SAME_SEED and SAME_COUNT choose the programs, SAME_ONLY="3 17" picks some of them by number, and
SAME_SYSTEMS="run pods slurm flux" picks systems. SAME_SHOWN is how many differing programs a failure prints.
"""
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from comparison import INPUT, compare
from every_system import HERE, JSL, PRESENT, SYSTEMS
from generator import FEATURES, FOLDER, generate
from model import outcomes

DEFAULT_SEED, DEFAULT_COUNT = "1", 120
SEED = os.environ.get("SAME_SEED", DEFAULT_SEED)
COUNT = int(os.environ.get("SAME_COUNT", DEFAULT_COUNT))
ONLY = [int(number) for number in os.environ.get("SAME_ONLY", "").split()]
PROGRAMS = [generate(SEED, number) for number in ONLY or range(COUNT)]
BUNDLE = 15  # programs that are submitted as one
ROUTINE = r'^{"job"|^ *\d+ \| | succeeded|affinity|(out|err) \d+$'  # lines of a log that explain nothing
PATIENCE = 120 + 4 * len(PROGRAMS)  # seconds, after which a system is taken to hang


@dataclass
class Bundle:
    programs: list
    folder: Path
    status: int | None = None

    def prepare(self):
        """Wherever a job may start, it finds ./report, its input and the way to the reports."""
        (self.folder / "reports").mkdir(parents=True)
        (self.folder / "reports/events").touch()
        (self.folder / FOLDER / FOLDER).mkdir(parents=True)
        for place in (self.folder, self.folder / FOLDER, self.folder / FOLDER / FOLDER):
            (place / "report").symlink_to(HERE / "report.sh")
            (place / "input").write_text(INPUT)
            if place != self.folder:
                (place / "reports").symlink_to(self.folder / "reports")
        (self.folder / "program.jsl").write_text("".join(program.text for program in self.programs))
        return self


@dataclass
class Result:
    taken: list
    differences: list = field(default_factory=list)  # of (program, folder, lines)
    statuses: list = field(default_factory=list)


def remarks(bundle, program):
    """What the system said about a program, or last of all if it ran alone."""
    log = bundle.folder / "log"
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    own = [line for line in lines if len(bundle.programs) == 1 or re.search(rf"\bp{program.number}(?!\d)", line)]
    return ["said: " + line[:200] for line in own if not re.search(ROUTINE, line)][-2:]


def try_on(system, folder):
    result = Result([program for program in PROGRAMS if system.takes(program)])
    bundles = [Bundle(result.taken[first:first + BUNDLE], folder / f"from-{first}").prepare()
               for first in range(0, len(result.taken), BUNDLE)]
    system.run(bundles, folder, PATIENCE)
    # One job that the scheduler refuses takes its bundle with it, so those programs get a second try, each alone.
    refused = [bundle for bundle in bundles if bundle.status == 2 and len(bundle.programs) > 1]
    alone = [Bundle([program], folder / f"p{program.number}").prepare()
             for bundle in refused for program in bundle.programs]
    if alone:
        system.run(alone, folder, PATIENCE)
        if all(bundle.status != 2 for bundle in alone):
            result.statuses += [f"refused only as a whole: see {bundle.folder}/log" for bundle in refused]
    for bundle in [bundle for bundle in bundles if bundle not in refused] + alone:
        found = [(program, compare(system, program, bundle.folder)) for program in bundle.programs]
        result.differences += [(program, bundle.folder, lines[:5] + remarks(bundle, program))
                               for program, lines in found if lines]
        expected = int(any("failed" in outcomes(program.jobs).values() for program in bundle.programs))
        if bundle.status != expected:
            result.statuses.append(f"exit status: expected {expected}, saw {bundle.status}, in {bundle.folder}")
    return result


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The systems work side by side, since Slurm mostly waits."""
    with ThreadPoolExecutor() as pool:
        yield {name: pool.submit(try_on, SYSTEMS[name], tmp_path_factory.mktemp(name)) for name in PRESENT}


def result_of(results, name):
    if name not in PRESENT:
        pytest.skip("nothing was compared on Flux: `flux` is not on PATH")
    return results[name].result()


def test_the_programs_are_valid():
    """Or else every system would refuse them, and they would be left out in silence."""
    done = subprocess.run([JSL, "check", "-"], input="".join(program.text for program in PROGRAMS), text=True,
                          capture_output=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", SYSTEMS)
def test_tasks_see_what_the_model_says(results, name):
    result = result_of(results, name)
    differences = sorted(result.differences, key=lambda found: len(found[0].text))
    if not differences and not result.statuses:
        return
    numbers = " ".join(str(program.number) for program, _, _ in differences)
    lines = [f"seed {SEED}: {len(differences)} of {len(result.taken)} programs differ on {name}, shortest first",
             f"SAME_SEED={SEED} SAME_SYSTEMS={name} SAME_ONLY='{numbers}' make test-same", *result.statuses[:3]]
    for program, folder, found in differences[:int(os.environ.get("SAME_SHOWN", 3))]:
        lines += ["", f"# in {folder}", program.text.rstrip(), *("  ! " + line for line in found)]
    pytest.fail("\n".join(lines), pytrace=False)


@pytest.mark.skipif(len(PROGRAMS) < DEFAULT_COUNT, reason="too few programs to judge how much they cover")
@pytest.mark.parametrize("name", SYSTEMS)
def test_the_system_ran_a_good_share(results, name):
    assert len(result_of(results, name).taken) >= SYSTEMS[name].least_share * len(PROGRAMS)


def test_the_default_programs_have_every_feature():
    assert set().union(*(generate(DEFAULT_SEED, number).features for number in range(DEFAULT_COUNT))) == FEATURES


@pytest.mark.skipif(len(PROGRAMS) < DEFAULT_COUNT or not {"run", "slurm"} <= set(SYSTEMS),
                    reason="too few programs or systems to judge how much they cover")
def test_each_feature_was_compared_on_two_systems(results):
    ran = [set().union(*(program.features for program in result_of(results, name).taken)) for name in PRESENT]
    generated = set().union(*(program.features for program in PROGRAMS))
    assert not [feature for feature in generated if sum(feature in features for features in ran) < 2]
