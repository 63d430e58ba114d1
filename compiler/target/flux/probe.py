"""Succeeds if the instance's scheduler is jsl's. `jsl submit` runs it, with the seconds that it may take."""
import signal
import sys

import flux

signal.alarm(int(sys.argv[1]))
print("jsl", flux.Flux().rpc("sched.jsl-info", {}, nodeid=0).get()["version"])
