#!/usr/bin/env -S flux python
"""Readies a jobspec that runs a wrapper for this Flux and this caller. As a program, it is a batch's $JSL_LAUNCH."""
import base64
import contextlib
import json
import os
import resource
import shlex
import shutil
import signal
import stat
import sys
from typing import Any, Dict, List, Sequence

import flux
import flux.job

Object = Dict[str, Any]
FOLDER = os.path.dirname(os.path.abspath(__file__))
WRAPPER, LAUNCHER = "jsl-task", "jsl-launch"
JOB_ID_WORD = 1  # of the wrapper's command
# Those that `flux run` passes on.
LIMITS = ("as", "core", "cpu", "data", "fsize", "nofile", "nproc", "rss", "stack")
# Those that `flux job attach` passes on.
PASSED_SIGNALS = {signal.SIGTERM, signal.SIGHUP, signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2}
ENDING_SIGNALS = {signal.SIGTERM, signal.SIGHUP, signal.SIGINT}
POLL_SECONDS = 0.2
ALLOCATION, GRANT = f"{WRAPPER}.rv2", f"{WRAPPER}.grant"
# For a job that jsl's scheduler places, and that has no need of the shell plugin. One task on each node asks for the
# grant, which ends with "rv2". The file is empty if the instance has had another scheduler since.
FETCH_ALLOCATION = r"""if ((${JSL_LOCAL_RANK:-0} == 0 || ${#JSL_LAUNCH})); then
    [[ $("$jsl_flux" ${JSL_LAUNCH:+--parent} job info "$JSL_JOB_ID" jsl 2>/dev/null </dev/null) =~ \"rv2\":(.*)\}$ ]]
    echo -n "${BASH_REMATCH[1]}" >"$0.rv2~" && command -p mv "$0.rv2~" "$0.rv2" || return
fi
until [[ -e $0.rv2 ]]; do command -p sleep 0.02; done
"""
SHOW_ALLOCATION = '[[ ! -s $0.rv2 ]] || export JSL_ALLOCATION=$0.rv2\n'


class Trouble(Exception):
    pass


def file_entry(contents: bytes, mode: int) -> Object:
    """As RFC 37 has it."""
    entry: Object = {"mode": stat.S_IFREG | mode, "size": len(contents)}
    if contents:
        entry.update(encoding="base64", data=base64.b64encode(contents).decode())
    return entry


def contents_of(name: str) -> bytes:
    with open(os.path.join(FOLDER, name), "rb") as file:
        return file.read()


def copy_of(name: str, mode: int) -> Object:
    return file_entry(contents_of(name), mode)


def flux_program() -> str:
    return os.path.abspath(shutil.which("flux") or "flux")


def pass_on_limits(options: Object) -> None:
    own = {name: resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))[0] for name in LIMITS}
    options["rlimit"] = {name: limit for name, limit in {**own, **options.get("rlimit", {})}.items()
                         if limit is not None}


def ready_wrapper(jobspec: Object) -> None:
    system = jobspec["attributes"]["system"]
    jobspec["tasks"][0]["command"].append(flux_program())
    options = system.setdefault("shell", {}).setdefault("options", {})
    pass_on_limits(options)
    options.setdefault("exit-timeout", "none")
    options.setdefault("exit-on-error", 1)
    if system["jsl"].get("gpus-per-task"):
        options.setdefault("gpu-affinity", "per-task")


def own_umask() -> int:
    mask = os.umask(0)
    os.umask(mask)
    return mask


def add_wrapper_data(system: Object, cwd: str, code: str = "", words: Sequence[str] = ()) -> None:
    """The words are quoted already."""
    data = f"jsl_umask={own_umask():03o} jsl_cwd={shlex.quote(cwd)}\n{code}set -- {' '.join(words)}\n"
    system["files"][f"{WRAPPER}.data"] = file_entry(os.fsencode(data), 0o600)


def add_launcher(system: Object) -> None:
    files = system.setdefault("files", {})
    modes = {name: stat.S_IMODE(entry.get("mode", 0o600)) for name, entry in files.items() if name != WRAPPER}
    launch = {"jobspec": system["jsl"].pop("launch"), "files": modes}
    files[f"{LAUNCHER}.json"] = file_entry(json.dumps(launch).encode(), 0o600)
    files[LAUNCHER] = copy_of(os.path.basename(__file__), 0o700)


def take_batch_grant(jobspec: Object) -> None:
    """The batch is an envelope, so its tasks go where its own grant put them. places.py has written that down."""
    grant = json.loads(contents_of(GRANT))
    system = jobspec["attributes"]["system"]
    jobspec["resources"][0]["count"] = len(grant["ranks"])
    jobspec["tasks"][0]["count"] = {"total": grant["count"]}
    system["constraints"] = {"ranks": [",".join(map(str, grant["ranks"]))]}
    system["jsl"]["grant"] = grant


def is_utf8(text: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in text)


def await_event(handle: flux.Flux, job: int, eventlog: str, name: str) -> None:
    """Or the end of that log. A job that is told to end meanwhile is cancelled, as it may wait long for its turn."""
    events = flux.job.event_watch_async(handle, job, eventlog)
    while True:
        ending = signal.sigpending() & ENDING_SIGNALS
        if ending:
            with contextlib.suppress(OSError):  # it has ended
                flux.job.cancel(handle, job, "its launcher was ended")
            sys.exit(128 + min(ending))
        try:
            events.wait_for(POLL_SECONDS)
            event = events.get_event()
        except TimeoutError:
            continue
        except OSError:  # a job that never started has no log of its tasks
            return
        if event is None or event.name == name:
            return


def main(command: List[str]) -> None:
    if not command:
        sys.exit("usage: $JSL_LAUNCH COMMAND [ARGUMENT...]")
    with open(os.path.join(FOLDER, f"{LAUNCHER}.json"), encoding="utf-8") as file:
        launch = json.load(file)
    jobspec = launch["jobspec"]
    system = jobspec["attributes"]["system"]
    system["cwd"] = os.getcwd()
    system["environment"] = {name: value for name, value in os.environ.items() if is_utf8(name + value)}
    system["files"].update({name: copy_of(name, mode) for name, mode in launch["files"].items()})
    words = [shlex.quote(word) for word in command]
    if os.path.dirname(command[0]) == FOLDER and os.path.basename(command[0]) in system["files"]:
        words[0] = '"$JSL_FILES"/' + shlex.quote(os.path.basename(command[0]))  # each node has it in another place
    has_allocation = os.path.exists(os.path.join(FOLDER, ALLOCATION))
    if has_allocation:
        system["files"][ALLOCATION] = copy_of(ALLOCATION, 0o600)
    if "jsl" in system.get("shell", {}).get("options", {}):
        take_batch_grant(jobspec)
    add_wrapper_data(system, system["cwd"], SHOW_ALLOCATION * has_allocation, words)
    jobspec["tasks"][0]["command"][JOB_ID_WORD] = os.environ.get("JSL_JOB_ID", "{{id.f58plain}}")
    ready_wrapper(jobspec)
    # A signal stays pending while the job waits for its turn. It would end this program and leave them running.
    signal.pthread_sigmask(signal.SIG_BLOCK, PASSED_SIGNALS | ENDING_SIGNALS)
    try:
        handle = flux.Flux()
        job = flux.job.submit(handle, json.dumps(jobspec))
    except OSError as error:
        sys.exit(f"jsl: Flux refused to launch {command[0]}: {error.strerror or error}")
    await_event(handle, job, "eventlog", "start")
    if signal.sigpending():  # otherwise attach at once: it fails if it has input for tasks that have ended
        await_event(handle, job, "guest.exec.eventlog", "shell.start")
    os.execvp("flux", ["flux", "job", "attach", str(int(job))])


if __name__ == "__main__":
    main(sys.argv[1:])
