"""Asks jsl's scheduler in this Flux instance to end the reservation that the argument names.

If it will not, standard output has the name of the errno or UNLOADED, and standard error the scheduler's own words.
"""
import errno
import sys

import flux

if __name__ == "__main__":
    try:
        handle = flux.Flux()
    except OSError as error:
        sys.exit(error.strerror or str(error))
    try:
        handle.rpc("sched.jsl-unreserve", {"name": sys.argv[1]}).get()
    except OSError as error:
        is_unloaded = error.errno == errno.ENOSYS and not any(
            "sched" in module["services"] for module in handle.rpc("module.list", nodeid=0).get()["mods"])
        print("UNLOADED" if is_unloaded else errno.errorcode.get(error.errno or 0, ""))
        sys.exit(error.strerror or str(error))
