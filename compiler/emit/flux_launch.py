#!/usr/bin/env -S flux python
"""Gives a jobspec the wrapper that starts its tasks. As a program, it is a batch's $JSL_LAUNCH.

`attributes.system.jsl.tasks` lists a job's kinds of task, in the order of their ranks:
{"count", "command", "script"?, "environment"?, "cores"?, "sharers"}. A slot has `cores` (or else a whole node's)
for `sharers` tasks. `script` names the embedded file that stands for the command's first word.
"""
import base64
import json
import os
import shutil
import stat
import sys
from typing import Any, Dict, Iterator, List

import flux
import flux.job

Object = Dict[str, Any]
FOLDER = os.path.dirname(os.path.abspath(__file__))
WRAPPER, LAUNCHER = "jsl-task", "jsl-launch"
JOB_ID_WORD = 2  # of the wrapper's command


def file_entry(contents: bytes, mode: int) -> Object:
    """As RFC 37 has it."""
    entry: Object = {"mode": stat.S_IFREG | mode, "size": len(contents)}
    if contents:
        entry.update(encoding="base64", data=base64.b64encode(contents).decode())
    return entry


def copy_of(name: str, mode: int) -> Object:
    with open(os.path.join(FOLDER, name), "rb") as file:
        return file_entry(file.read(), mode)


def flux_program() -> str:
    return os.path.abspath(shutil.which("flux") or "flux")


def leader_is_on_first_node(options: Object) -> bool:
    taskmap = options.get("taskmap", {})
    return taskmap.get("scheme", "block") in ("block", "cyclic") or taskmap.get("value", "").startswith("[[0,")


def records(tasks: List[Object], options: Object) -> Iterator[str]:
    yield f"flux:{flux_program()}"
    if not leader_is_on_first_node(options):
        yield "leader:anywhere"
    for task in tasks:
        yield from (f"{key}:{task[key]}" for key in ("count", "cores", "sharers") if key in task)
        for name, value in task.get("environment", {}).items():
            yield f"unset:{name}" if value is None else f"set:{name}={value}"
        first, *rest = task["command"]
        yield f"file:{task['script']}" if "script" in task else f"word:{first}"
        yield from (f"word:{word}" for word in rest)


def add_wrapper(system: Object) -> None:
    options = system.setdefault("shell", {}).setdefault("options", {})
    data = "".join(f"{record}\0" for record in records(system["jsl"]["tasks"], options))
    files = system.setdefault("files", {})
    files[WRAPPER] = copy_of(WRAPPER, 0o700)
    files[f"{WRAPPER}.data"] = file_entry(data.encode(errors="surrogateescape"), 0o600)
    options.setdefault("exit-timeout", "none")
    options.setdefault("exit-on-error", 1)
    if system["jsl"].get("gpus-per-task"):
        options.setdefault("gpu-affinity", "per-task")


def add_launcher(system: Object) -> None:
    files = system.setdefault("files", {})
    modes = {name: stat.S_IMODE(entry.get("mode", 0o600)) for name, entry in files.items()}
    launch = {"jobspec": system["jsl"].pop("launch"), "files": modes}
    files[f"{LAUNCHER}.json"] = file_entry(json.dumps(launch).encode(), 0o600)
    files[LAUNCHER] = copy_of(os.path.basename(__file__), 0o700)


def is_utf8(text: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in text)


def main(command: List[str]) -> None:
    if not command:
        sys.exit("usage: $JSL_LAUNCH COMMAND [ARGUMENT...]")
    with open(os.path.join(FOLDER, f"{LAUNCHER}.json"), encoding="utf-8") as file:
        launch = json.load(file)
    jobspec = launch["jobspec"]
    system = jobspec["attributes"]["system"]
    system["cwd"] = os.getcwd()
    system["environment"] = {name: value for name, value in os.environ.items() if is_utf8(name + value)}
    system["files"] = {name: copy_of(name, mode) for name, mode in launch["files"].items()}
    for task in system["jsl"]["tasks"]:
        task["command"] = command
        task.pop("script", None)
        if os.path.dirname(command[0]) == FOLDER and os.path.basename(command[0]) in system["files"]:
            task["script"] = os.path.basename(command[0])  # each node has its copy in another place
    jobspec["tasks"][0]["command"][JOB_ID_WORD] = os.environ.get("JSL_JOB_ID", "{{id.f58plain}}")
    add_wrapper(system)
    del system["jsl"]  # the command need not be UTF-8
    try:
        job = flux.job.submit(flux.Flux(), json.dumps(jobspec))
    except OSError as error:
        sys.exit(f"jsl: Flux refused to launch {command[0]}: {error.strerror or error}")
    os.execvp("flux", ["flux", "job", "attach", str(int(job))])


if __name__ == "__main__":
    main(sys.argv[1:])
