"""`option flux`: what an option of `flux submit` or `flux batch` would change in a jobspec."""
import functools
import json
import re
import shlex
import subprocess
from typing import List

import flux_driver as driver
from flux_driver import Job
from flux_launch import Object, Trouble

URGENCIES = {"hold": driver.HELD, "default": driver.RELEASED, "expedite": 31}
FLAG = "(debug|waitable|novalidate)"


@functools.lru_cache(maxsize=None)
def jobspec_with(option: str, command: str = "submit") -> Object:
    """What that command of Flux would send with this option."""
    rest = ["true"] if command == "submit" else ["-n1", "--wrap", "true"]
    try:
        done = subprocess.run(["flux", command, "--dry-run", *shlex.split(option), *rest], encoding="utf-8",
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)
    except (ValueError, subprocess.CalledProcessError) as error:
        raise Trouble(f"`flux {command}` makes no jobspec with the option {option!r}") from error


def section(table: Object, path: List[str]) -> Object:
    return functools.reduce(lambda outer, key: outer.setdefault(key, {}), path, table)


def apply_change(into: Object, before: Object, after: Object) -> None:
    for key, value in after.items():
        if value == before.get(key):
            continue
        if key == "constraints" and key in into:
            into[key] = {"and": [into[key], value]}
        elif key == "dependencies":
            into[key] = into.get(key, []) + value
        elif isinstance(value, dict) and isinstance(into.get(key, {}), dict):
            apply_change(into.setdefault(key, {}), before.get(key, {}), value)
        else:
            into[key] = value


def apply_broker_option(jobspec: Object, option: str) -> None:
    command = jobspec["tasks"][0]["command"]
    if command[1:2] != ["broker"]:
        raise Trouble(f"the option {option!r} is only for a batch")
    before, after = jobspec_with("", "batch"), jobspec_with(option, "batch")
    added = after["tasks"][0]["command"][2:-1]
    command[2:2] = [word for word in added if not (word.endswith("/conf.json") and word in command)]
    apply_change(jobspec["attributes"], before["attributes"], after["attributes"])


def take_submission(job: Job) -> None:
    """Takes out the options that go beside a jobspec, not in it."""
    options = job.system.get("jsl", {}).get("options", [])
    job.urgency, job.flags = driver.RELEASED, {}
    for option in list(options):
        urgency = re.fullmatch("--urgency[= ](hold|default|expedite|[12]?[0-9]|3[01])", option)
        flags = re.fullmatch(f"--flags[= ]({FLAG}(,{FLAG})*)", option)
        if urgency:
            job.urgency = URGENCIES[urgency[1]] if urgency[1] in URGENCIES else int(urgency[1])
        if flags:
            job.flags.update(dict.fromkeys(flags[1].split(","), True))
        if urgency or flags:
            options.remove(option)


def apply_option(jobspec: Object, option: str) -> None:
    if re.match(r"['\"]?--(broker-opts?|dump|conf)\b", option):
        apply_broker_option(jobspec, option)
        return
    before, after = jobspec_with(""), jobspec_with(option)
    if any(before[key] != after[key] for key in ("resources", "tasks")):
        raise Trouble(f"the option {option!r} changes resources or tasks, which only the program may say")
    # A rule for the caller's variables or limits may well find nothing to change.
    if before == after and not all(re.match("--(env|rlimit)", word) for word in shlex.split(option)):
        raise Trouble(f"the option {option!r} would be lost, as it changes nothing in a jobspec")
    apply_change(jobspec["attributes"], before["attributes"], after["attributes"])
    for path in (["environment"], ["shell", "options", "rlimit"]):  # None marks what the option takes away
        old, new = (section(each["attributes"]["system"], path) for each in (before, after))
        for name in old.keys() - new.keys():
            section(jobspec["attributes"]["system"], path).setdefault(name, None)
