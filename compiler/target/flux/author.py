"""The driver's --record: what it and the jobs tell the record. docs/internals/records.md has the lines."""
import base64
import contextlib
import functools
import json
import os
import shlex
import uuid
from typing import List, Optional

import flux

import flux_driver as driver
import flux_launch
import flux_tracker
from flux_driver import Job, say
from flux_launch import Object

RESERVATION = "reservation:"  # starts the name of the batch that stands for one
BROKER = f"{flux_launch.WRAPPER}.broker"


@functools.lru_cache(maxsize=None)
def library(name: str) -> str:
    return flux_launch.contents_of(name).decode()


def add_witness(jobspec: Object, name: str, folder: str, heeds_gate: bool) -> None:
    """To the data that a job's wrapper reads; a batch's brokers get a wrapper for it."""
    command, system = jobspec["tasks"][0]["command"], jobspec["attributes"]["system"]
    calls = (f"jsl_flux={shlex.quote(flux_launch.flux_program())} jsl_record={shlex.quote(folder)} "
             f"jsl_job={shlex.quote(json.dumps(name))}\njsl_witness\n" + "jsl_heed_gate\n" * heeds_gate)
    if command[1] != "broker":
        command.append("{{node.ntasks}}")
        data = f"{flux_launch.WRAPPER}.data"
        code = os.fsencode(f"{library('flux_witness.sh')}jsl_node=$2 jsl_node_tasks=$6 {calls}")
        system["files"][data] = flux_launch.file_entry(code + base64.b64decode(system["files"][data]["data"]), 0o600)
    elif "pty" not in system["shell"]["options"] and "=" not in command[0]:  # which env would take for a variable
        command[:0] = ["{{tmpdir}}/" + BROKER, "{{node.id}}", "{{node.ntasks}}"]
        text = (f"#!/bin/bash -p\n{library('flux_broker.sh')}jsl_node=$1 jsl_node_tasks=$2 {calls}"
                'jsl_run_broker "${@:3}"\n')
        system["files"][BROKER] = flux_launch.file_entry(os.fsencode(text), 0o700)


def held_in(job: Job) -> List[Object]:
    """Of the batch that stands for a reservation: those jobs are the program's own."""
    return job.system["files"].get("jobs.json", {}).get("data", {}).get("jobs", [])


def files_of(system: Object) -> Object:
    """`log` and `errors`. Flux sends standard error to the file of standard output, if it has none itself."""
    streams = system["shell"]["options"].get("output", {})
    paths = {key: streams.get(stream, {}).get("path") for key, stream in (("log", "stdout"), ("errors", "stderr"))}
    return {key: os.path.join(system["cwd"], path.replace("{{name}}", system.get("job", {}).get("name", "{{name}}")))
            for key, path in paths.items() if isinstance(path, str)}


class Author:
    """With no folder, it writes nothing."""

    def __init__(self, folder: Optional[str]) -> None:
        self.folder = os.path.abspath(folder) if folder else ""
        self.can_write, self.is_released = bool(folder), False
        self.mark = {"jsl": {"record": uuid.uuid4().hex}} if folder else {}  # of a jobspec's system attributes

    def write(self, *lines: Object) -> None:
        if not self.can_write or not lines:
            return
        path = os.path.join(self.folder, "author.jsonl")
        try:
            with open(path, "a", encoding="ascii") as file:
                file.write("".join(json.dumps(line) + "\n" for line in lines))
            self.is_released = self.is_released or {"phase": "released"} in lines
        except OSError as error:
            self.can_write = False
            say(f"warning: cannot write the record in {self.folder}: {error.strerror}")
            # Or it would seem cut short, and its jobs be cancelled. A rename needs no room.
            with contextlib.suppress(OSError):
                if not self.is_released:
                    os.rename(path, os.path.join(self.folder, "author.abandoned"))

    def begin(self, handle: flux.Flux) -> None:
        if self.can_write:
            self.write({"note": "instance", "value": json.dumps(flux_tracker.describe(handle))},
                       {"note": "mark", "value": self.mark["jsl"]["record"]})

    def equip(self, job: Job) -> None:
        job.system.setdefault("jsl", {}).update(self.mark.get("jsl", {}))
        if job.name.startswith(RESERVATION):
            for entry in held_in(job) if self.folder else []:
                add_witness(entry["jobspec"], entry["name"], self.folder, False)
        elif self.folder or job.retries:
            add_witness(job.jobspec, job.name, self.folder, bool(job.retries))

    def add_job(self, job: Job) -> None:
        """Once it has its id, and while it still has its jobspec."""
        jobid = job.id.f58plain
        if job.name.startswith(RESERVATION):
            self.write({"note": f"batch {jobid}", "value": job.name},
                       *(line for entry in held_in(job)
                         for line in self.lines_of(entry["name"], jobid, entry["jobspec"]["attributes"]["system"])))
            return
        parts = job.retried.parts if job.retried else []
        self.write(*({"job": job.name, "part": part.id.f58plain} for part in parts),
                   *self.lines_of(job.name, jobid, job.system))

    @staticmethod
    def lines_of(name: str, jobid: str, system: Object) -> List[Object]:
        """Only Flux's shell knows how it fills in a template, so those files are looked for later."""
        files = files_of({"cwd": os.getcwd(), **system, "shell": system.get("shell", {"options": {}})})
        if not any("{{" in path for path in files.values()):
            return [{"job": name, "id": jobid, **files}]
        return [{"note": f"files {name}", "value": json.dumps(list(files.values()))}, {"job": name, "id": jobid}]

    def end_submitting(self, submitted: List[Job]) -> None:
        urgencies = {int(job.id): job.urgency for job in submitted if job.urgency != driver.RELEASED}
        self.write({"note": "urgencies", "value": json.dumps(urgencies)}, {"phase": "submitted"})

    def tell(self, job: Job, report: flux_tracker.Report) -> None:
        if not job.name.startswith(RESERVATION):
            self.write({"job": job.name, **{key: value for key, value in report._asdict().items() if value}})
