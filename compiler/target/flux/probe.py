"""Succeeds if the instance's scheduler is jsl's. `jsl submit` runs it, with the seconds that it may take."""
import sys

sys.path = [*filter(None, sys.path)]  # a file in this folder is none of Python's modules

import signal  # noqa: E402

import flux  # noqa: E402

signal.alarm(int(sys.argv[1]))
print("jsl", flux.Flux().rpc("sched.jsl-info", {}, nodeid=0).get()["version"])
