"""The programs of tests/programs, and what each must leave in the folder it is started from, on any system.

A system's test starts `program.path` in an empty folder, waits for it, and calls `program.verify(folder, status)`.
"""
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

FOLDER = Path(__file__).resolve().parents[1] / "programs"
TEXT = ('it\'s "q" $(touch hacked) `touch hacked` $$ $HOME %j {{id}} \\ é\n'
        '#SBATCH -N99\n#PBS -l nodes=99\nEND')


def lines(folder, name):
    return (folder / name).read_text().splitlines()


def diamond(folder):
    order = lines(folder, "order")
    assert sorted(order) == ["cleanup", "left", "right", "right-handler", "top"]
    for first, second in [("top", "left"), ("top", "right"), ("right", "right-handler"), ("left", "cleanup"),
                          ("right", "cleanup")]:
        assert order.index(first) < order.index(second)


def leader(folder):
    tasks = [dict(line.split("=", 1) for line in lines(folder, f"task-{rank}")) for rank in range(4)]
    assert [task["ROLE"] for task in tasks] == ["leader", "worker", "worker", "worker"]
    hosts = tasks[0]["JSL_HOSTS"].split(",")
    for rank, task in enumerate(tasks):
        assert (task["JSL_RANK"], task["JSL_TASKS"], task["JSL_CORES"]) == (str(rank), "4", "1")
        assert (task["JSL_HOSTS"].split(","), task["JSL_NODES"]) == (hosts, str(len(hosts)))
        assert task["JSL_LEADER"] == hosts[int(tasks[0]["JSL_NODE_RANK"])]
        assert task["JSL_JOB_ID"] == tasks[0]["JSL_JOB_ID"] != ""
        assert lines(folder, f"greeting-{rank}") == ["hello"]
    for node in range(len(hosts)):
        local = sorted(int(task["JSL_LOCAL_RANK"]) for task in tasks if task["JSL_NODE_RANK"] == str(node))
        assert local and local == list(range(len(local)))


def sweep(folder):
    events = lines(folder, "gathered")
    assert sorted(events) == [f"{sign} {step}" for sign in "+-" for step in range(1, 6)]
    running = 0
    for event in events:
        running += 1 if event[0] == "+" else -1
        assert running <= 2


def service(folder):
    assert {"served-1", "served-2", "finished"} <= {path.name for path in folder.iterdir()}


def launch(folder):
    assert lines(folder, "script-ran") == ["once"]
    assert sorted(lines(folder, "launched")) == ["0 of 2", "1 of 2"]


def awkward(folder):
    assert not (folder / "hacked").exists()
    assert (folder / "from-env").read_text() == (folder / "from-file").read_text() == TEXT
    script = lines(folder, "from-script")
    assert script[:3] == ["#!/bin/sh", "#SBATCH -N99", "#PBS -l nodes=99"]
    assert script[-1] == "# $(touch hacked) $$ %j {{id}} 'it' \"is\""
    assert (folder / 'out $(touch hacked) %j $$ "q".txt').read_text() == f"[{TEXT}][][ ][--][*]"


@dataclass
class Program:
    check: Callable
    status: int  # of `jsl run` and `jsl submit --wait`

    @property
    def name(self):
        return self.check.__name__

    @property
    def path(self):
        return FOLDER / f"{self.name}.jsl"

    def verify(self, folder, status):
        self.check(folder)
        assert status == self.status


PROGRAMS = [Program(diamond, 1), Program(leader, 0), Program(sweep, 1), Program(service, 0), Program(launch, 0),
            Program(awkward, 0)]
