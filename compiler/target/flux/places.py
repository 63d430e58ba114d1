"""Works out, on one node of an envelope, where its ranks run. plugin.lua calls it, and reads the answer as Lua.

usage: places.py ROLE NODE NODES TASKS, where the numbers are those of Flux's shell. ROLE is `tasks`; or `batch`, whose
own tasks are brokers; or `launch`, for the tasks of such a batch. runtime/flux/shell/slots.h describes the grant.
"""
import json
import os
import shlex
import sys
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple
from xml.etree import ElementTree

Object = Dict[str, Any]
Cpu = Tuple[int, Optional[int]]  # a core, and which of its threads unless it is the whole core
GRANT_VERSION = 1
NO_GRANT = ("this job needs jsl's scheduler, but another one placed it, and so knew only its least size; "
            "no task was started")
NO_TASKS = ("jsl's scheduler gave this job's tasks no places, as it has no `attributes.system.jsl.request`, "
            "or none of that one's tasks got a slot; no task was started")


class Fault(Exception):
    pass


class Place(NamedTuple):
    """A slot, or its part on one host."""
    host: int
    turn: int  # tasks are counted out to the places of a label in this order
    cores: str
    threads: List[List[int]]
    gpus: str
    named_cores: int


class Rank(NamedTuple):
    kind: int
    place: Place
    number: int  # among the tasks of its place
    sharers: int  # how many those are
    most_sharers: int  # in any place of the same label


def members(idset: str) -> List[int]:
    ends = [run.split("-") for run in idset.split(",") if run]
    return [each for run in ends for each in range(int(run[0]), int(run[-1]) + 1)]


# ---- Ranks ----

def counted_out(tasks: int, places: int, turn: int) -> int:
    return tasks // places + (turn < tasks % places)


def ranks_in_order(tasks: Object) -> Iterator[Rank]:
    """As "Where ranks run" in docs/reference/language.md has it."""
    totals, before = dict.fromkeys(tasks["slots"], 0), dict.fromkeys(tasks["slots"], 0)
    for kind in tasks["kinds"]:
        totals[kind["slot"]] += kind["count"]
    for kind in tasks["kinds"]:
        label = kind["slot"]
        places = [Place(*each) for each in tasks["slots"][label]]
        share = before[label], before[label] + kind["count"], totals[label]
        before[label] = share[1]
        most = counted_out(totals[label], len(places), 0)
        runs: Dict[int, List[Rank]] = {}
        for place in places:
            first, end, sharers = (counted_out(each, len(places), place.turn) for each in share)
            runs.setdefault(place.host, []).extend(Rank(kind["task"], place, number, sharers, most)
                                                   for number in range(first, end))
        if kind["cyclic"]:
            yield from (run[at] for at in range(max(map(len, runs.values()))) for run in runs.values() if at < len(run))
        else:
            yield from (rank for run in runs.values() for rank in run)


def task_map(nodes: Sequence[int]) -> str:
    """RFC 34, from the node of each rank."""
    runs: List[List[int]] = []
    for node in nodes:
        if runs and runs[-1][0] == node:
            runs[-1][1] += 1
        else:
            runs.append([node, 1])
    blocks: List[List[int]] = []
    for node, count in runs:
        if blocks and blocks[-1][0] + blocks[-1][1] == node and blocks[-1][2] == count:
            blocks[-1][1] += 1
        else:
            blocks.append([node, 1, count, 1])
    return json.dumps(blocks, separators=(",", ":"))


# ---- Devices ----

def part_of(devices: List[Any], rank: Rank) -> List[Any]:
    """If there are too few, neighbours share one."""
    first = rank.number * len(devices) // rank.sharers
    return devices[first:max(first + 1, (rank.number + 1) * len(devices) // rank.sharers)]


def cpus_in(cores: str, threads: List[List[int]]) -> List[Cpu]:
    return [*((core, None) for core in members(cores)), *((core, thread) for core, thread in threads)]


def outside_slots(tasks: Object, host: int) -> Tuple[List[Cpu], List[int]]:
    """A task whose slot has no core may use any that the job has there, if the slots leave none."""
    places = [Place(*each) for places in tasks["slots"].values() for each in places if each[0] == host]
    own = tasks["hosts"][host]
    cpus, taken = cpus_in(own["cores"], own["threads"]), {cpu for each in places for cpu in cpus_in(*each[2:4])}
    return ([cpu for cpu in cpus if cpu not in taken] or cpus,
            sorted(set(members(own["gpus"])).difference(*(members(place.gpus) for place in places))))


def cpu_map(cpus_by_task: List[List[Cpu]], topology: str) -> Optional[str]:
    """Flux numbers cores as hwloc does, and binds by the system's numbers. None if this node lacks one."""
    cores = [[thread.attrib["os_index"] for thread in core.iter("object") if thread.get("type") == "PU"]
             for core in ElementTree.fromstring(topology).iter("object") if core.get("type") == "Core"]
    try:
        sets = [",".join(",".join(cores[core]) if thread is None else cores[core][thread] for core, thread in cpus)
                for cpus in cpus_by_task]
    except IndexError:
        return None
    return ";".join(sets) if all(sets) else None


# ---- The answer ----

def place_words(rank: Rank, common_gpus: List[int]) -> str:
    """What jsl_take_place of task.sh reads."""
    cores = len(cpus_in(rank.place.cores, rank.place.threads))
    gpus = part_of(members(rank.place.gpus), rank) or common_gpus
    shares = [max(1, count // rank.most_sharers) for count in (cores, rank.place.named_cores)]
    return shlex.quote(f"{rank.kind} {shares[0]} {shares[1]} {','.join(map(str, gpus))}")


def inside_batch(tasks: Object, resources: Object) -> Object:
    """The same hosts and cores, as the batch's own instance numbers them."""
    entries = resources["execution"]["R_lite"]
    cores = {rank: {core: at for at, core in enumerate(members(entry["children"]["core"]))}
             for entry in entries for rank in members(entry["rank"])}
    ranks = {rank: at for at, rank in enumerate(sorted(cores))}

    def renumbered(rank: int, idset: str, threads: List[List[int]]) -> Tuple[str, List[List[int]]]:
        own = cores.get(rank, {})
        return (",".join(str(own[core]) for core in members(idset) if core in own),
                [[own[core], thread] for core, thread in threads if core in own])

    outer = [host["rank"] for host in tasks["hosts"]]
    held = [renumbered(host["rank"], host["cores"], host["threads"]) for host in tasks["hosts"]]
    hosts = [{**host, "cores": idset, "threads": threads, "rank": ranks.get(host["rank"])}
             for host, (idset, threads) in zip(tasks["hosts"], held)]
    slots = {label: [[*each[:2], *renumbered(outer[each[0]], *each[2:4]), *each[4:]] for each in places]
             for label, places in tasks["slots"].items()}
    return {**tasks, "hosts": hosts, "slots": slots}


def answer_for_batch(grant: Object, resources: Object) -> Object:
    ranks, tasks = list(ranks_in_order(grant["tasks"])), inside_batch(grant["tasks"], resources)
    launch = {"version": GRANT_VERSION, "tasks": tasks, "count": len(ranks),
              "ranks": sorted({tasks["hosts"][rank.place.host]["rank"] for rank in ranks})}
    places = f"export JSL_TASKS={len(ranks)}\njsl_shows_gpus='' jsl_places=({place_words(ranks[0], [])})\n"
    return {"files": {"jsl-task.places": places, "jsl-task.grant": json.dumps(launch)}}


def answer_for_tasks(tasks: Object, node: int, node_count: int, task_count: int, topology: str) -> Object:
    granted = sum(kind["count"] for kind in tasks["kinds"])
    if granted != task_count:  # before they are listed, which takes long for billions
        raise Fault(f"the job was granted {granted} tasks, but Flux would start {task_count} on {node_count} nodes; "
                    "no task was started")
    hosts, ranks = tasks["hosts"], list(ranks_in_order(tasks))
    busy = list(dict.fromkeys(rank.place.host for rank in ranks))
    if len(busy) != node_count:
        raise Fault(f"the job was granted {len(ranks)} tasks on {len(busy)} nodes, but Flux would start "
                    f"{task_count} on {node_count}; no task was started")
    as_flux_has_them = sorted(busy, key=lambda host: hosts[host]["rank"])
    node_of = {host: at for at, host in enumerate(as_flux_has_them)}
    here = as_flux_has_them[node]
    own = [rank for rank in ranks if rank.place.host == here]
    names = [hosts[host]["name"] for host in [*busy, *(host for host in range(len(hosts)) if host not in node_of)]]
    cpus, gpus = outside_slots(tasks, here)
    places = (f"export JSL_NODES={len(names)} JSL_NODE_RANK={busy.index(here)} JSL_LEADER={shlex.quote(names[0])} "
              f"JSL_HOSTS={shlex.quote(','.join(names))}\n"
              f"jsl_shows_gpus={'yes' if any(host['gpus'] for host in hosts) else repr('')} "
              f"jsl_places=({' '.join(place_words(rank, gpus) for rank in own)})\n")
    bound = [part_of(cpus_in(rank.place.cores, rank.place.threads), rank) or cpus for rank in own]
    return {"taskmap": task_map([node_of[rank.place.host] for rank in ranks]), "cpus": cpu_map(bound, topology),
            "files": {"jsl-task.places": places}}


def answer(role: str, numbers: Sequence[int], grant: Optional[Object], resources: Object, topology: str) -> Object:
    if not grant:
        raise Fault(NO_GRANT)
    if grant["version"] != GRANT_VERSION:
        raise Fault(f"the scheduler's grant has version {grant['version']}, and this job reads {GRANT_VERSION}")
    if "tasks" not in grant:
        raise Fault(NO_TASKS)
    node, node_count, task_count = numbers
    found = (answer_for_batch(grant, resources) if role == "batch" else
             answer_for_tasks(grant["tasks"], node, node_count, task_count, topology))
    if "rv2" in grant:
        found["files"]["jsl-task.rv2"] = json.dumps(grant["rv2"], separators=(",", ":")) + "\n"
    return found


def as_lua(value: Any) -> str:
    if isinstance(value, dict):
        return "{%s}" % ",".join(f"[{as_lua(key)}]={as_lua(each)}" for key, each in value.items() if each is not None)
    return '"%s"' % "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03}"
                            for byte in value.encode())


def ask_flux(role: str) -> Tuple[Optional[Object], Object, str]:
    import flux  # only here, so that the rest can be tried without it

    handle = flux.Flux()
    job = int(os.environ["FLUX_KVS_NAMESPACE"].rpartition("-")[2])  # the shell has no FLUX_JOB_ID yet
    keys = ["jobspec" if role == "launch" else "jsl", "R"]
    lookup = handle.rpc("job-info.lookup", {"id": job, "keys": keys, "flags": 0})
    topology = handle.rpc("resource.topo-get").get_str()
    try:
        grant, resources = (json.loads(lookup.get()[key]) for key in keys)
    except FileNotFoundError:
        return None, {}, topology
    return grant["attributes"]["system"]["jsl"]["grant"] if role == "launch" else grant, resources, topology


def main(role: str, *numbers: str) -> None:
    try:
        found = answer(role, [int(number) for number in numbers], *ask_flux(role))
    except Fault as fault:
        found = {"fault": str(fault)}
    except OSError as error:
        found = {"fault": f"cannot read the job's grant: {error.strerror or error}"}
    print(f"-- places\nreturn {as_lua(found)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
