#!/usr/bin/env -S flux python
"""Readies the instance of a batch that holds jobs, and then becomes the command that runs them.

usage: jsl-nest [--envelope] [--scheduler JSL] -- COMMAND...
"""
import argparse
import os
import subprocess
import sys

import flux

PLACES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "jsl-task.places")


def has_scheduler() -> bool:
    try:
        flux.Flux().rpc("sched.jsl-info", {}, nodeid=0).get()
    except OSError:
        return False
    return True


def start_scheduler(program: str) -> None:
    needs = "jsl: the jobs of this batch need jsl's scheduler, so none was run"
    try:
        subprocess.run([program, "serve", "--detach"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False)
    except OSError as error:
        sys.exit(f"{needs}: cannot run {program} on {os.uname().nodename}: {error.strerror}; "
                 "set JSL_PROGRAM to a jsl that the nodes have")
    if not has_scheduler():
        sys.exit(f"{needs}: `{program} serve` did not start it")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--envelope", action="store_true", help="the batch itself must have been placed by jsl")
    parser.add_argument("--scheduler", metavar="JSL", help="make that program the scheduler, unless one is already")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    if arguments.envelope and not os.path.exists(PLACES):
        sys.exit("jsl: this batch needs jsl's shell plugin, which Flux did not load; no job was run")
    if arguments.scheduler and not has_scheduler():
        start_scheduler(arguments.scheduler)
    os.execv(arguments.command[0], arguments.command)


if __name__ == "__main__":
    main()
