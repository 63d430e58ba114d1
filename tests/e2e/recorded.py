"""Programs whose jobs note each time that they run, and the records that they leave."""
import json
import subprocess
import time
from pathlib import Path

# A job notes its argument in `ran`, waits while ARGUMENT.hold is there, and fails if ARGUMENT.bad is.
STEP = """#!/bin/sh
echo "$1" >> ran
echo "this is $1"
while [ -e "$1.hold" ]; do sleep 0.02; done
[ ! -e "$1.bad" ] || exit 3
"""
PIPELINE = """
param samples = ["a", "b", "c", "d", "e"]
job prepare { run ./step prepare }
job align for sample in samples { after prepare; run ./step \\(sample) }
job merge { after align; run ./step merge }
job report { after merge; run ./step report }
"""


def samples(letters):
    return "samples=" + json.dumps(list(letters))


def until(condition):
    deadline = time.monotonic() + 50
    while not condition():
        assert time.monotonic() < deadline, "it never came to hold"
        time.sleep(0.02)


class Program:
    """p.jsl, with a state folder of its own."""

    def __init__(self, jsl, source=PIPELINE):
        self.jsl, self.folder, self.started = jsl, jsl.folder, []
        self.state = self.folder / "state"
        self.environment = {**jsl.environment, "XDG_STATE_HOME": str(self.state)}
        jsl.write("step", STEP).chmod(0o755)
        self.write(source)

    def write(self, source):
        self.jsl.write("p.jsl", source)

    def __call__(self, command, *flags, **options):
        return self.jsl(command, "p.jsl", *flags, env=self.environment, **options)

    def start(self, command, *flags):
        """Its messages go to the file in `.messages`."""
        messages = self.folder / f"messages-{len(self.started)}"
        with messages.open("w") as stream:
            process = subprocess.Popen([self.jsl.binary, command, "p.jsl", *flags], cwd=self.folder, stderr=stream,
                                       env=self.environment, stdin=subprocess.DEVNULL, stdout=stream,
                                       start_new_session=True)
        process.messages = messages
        self.started.append(process)
        return process

    def stop(self):
        for process in self.started:
            process.terminate()
            process.wait()

    def touch(self, *names):
        for name in names:
            self.jsl.write(name, "")

    def remove(self, *names):
        for name in names:
            (self.folder / name).unlink()

    def so_far(self):
        path = self.folder / "ran"
        return sorted(path.read_text().split()) if path.exists() else []

    def ran(self):
        """Since this was last asked."""
        names = self.so_far()
        self.jsl.write("ran", "")
        return names

    def run(self, *flags, status=0):
        """The jobs that it ran."""
        self.ran()
        self.said = self("run", *flags, status=status).err
        return self.ran()

    def resume(self, *flags, status=0):
        return self.run("--resume", *flags, status=status)

    def states(self, *flags):
        return {job["job"]: job["state"] for job in self("status", "--json", *flags).objects}

    def records(self):
        return sorted(self.state.glob("jsl/programs/*/[0-9]*"), key=lambda path: int(path.name))


def change_header(record: Path, **values):
    path = record / "record.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **values}))
