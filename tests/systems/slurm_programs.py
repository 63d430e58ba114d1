"""A program in a folder of its own, and what jsl and the Slurm of with-slurm.sh say of it."""
import json
import os
import subprocess
import time
from pathlib import Path

JSL = os.environ["JSL"]
SUBMIT = ("submit", "--to", "slurm")
WAIT_FOR_GO = "until test -e go; do sleep 0.2; done"


def slurm(*words):
    return subprocess.check_output(words, text=True)


def until(condition):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline, slurm("squeue") + slurm("sinfo", "--list-reasons")
        time.sleep(0.3)
    return found


class Program:
    def __init__(self, folder, source):
        self.folder, self.state = Path(folder), Path(folder) / "state"
        self.environment = {**os.environ, "XDG_STATE_HOME": str(self.state)}
        self.write(source)

    def write(self, source):
        (self.folder / "p.jsl").write_text(source)

    def start(self, *words, **options):
        return subprocess.Popen([JSL, *words], cwd=self.folder, env=self.environment, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)

    def jsl(self, *words, status=0):
        """Gives standard output, and keeps standard error as `said`."""
        with self.start(*words) as process:
            out, self.said = process.communicate(timeout=280)
        assert process.returncode == status, self.said
        return out

    def submit(self, *flags, status=0):
        out = self.jsl(*SUBMIT, "p.jsl", *flags, status=status)
        return {line["job"]: line["id"] for line in map(json.loads, out.splitlines())}

    def status(self):
        return {line["job"]: line for line in map(json.loads, self.jsl("status", "--json", "p.jsl").splitlines())}

    def states(self):
        return {job: line["state"] for job, line in self.status().items()}

    def queue(self, states="PENDING,RUNNING,COMPLETING"):
        """The ids of its jobs, by Slurm alone."""
        rows = slurm("squeue", "--noheader", "--array", f"--states={states}", "--format=%i %Z").splitlines()
        return [row.split()[0] for row in rows if row.split(" ", 1)[1] == str(self.folder)]

    def finish(self):
        until(lambda: not self.queue())
        return self

    def lines(self, name="ran"):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def touch(self, name):
        (self.folder / name).touch()

    def records(self, pattern):
        return sorted(self.state.glob(f"jsl/programs/*/*/{pattern}"))

    def rewrite_record(self, old, new):
        path = self.records("author.jsonl")[-1]
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def wrap(self, script, *commands):
        """Puts a script before those commands. In it `real` runs the one that was meant."""
        folder = self.folder / "bin"
        folder.mkdir()
        for command in commands:
            (folder / command).write_text(
                f'#!/bin/bash\nPATH=${{PATH#*:}}\nreal() {{ {command} "${{words[@]}}"; }}\nwords=("$@")\n{script}\n')
            (folder / command).chmod(0o755)
        self.environment["PATH"] = f"{folder}:{os.environ['PATH']}"

    def unwrap(self):
        self.environment["PATH"] = os.environ["PATH"]
