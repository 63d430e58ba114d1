"""What a program means on every system, worked out from docs/reference/language.md and not from jsl's code.

The classes describe a program. `tasks_of` says where its tasks run, and `outcomes` which of its jobs do.
"""
from collections import Counter
from dataclasses import dataclass, field

# Every system of the test declares this machine.
NODES, NODE_CORES, NODE_GPUS = 4, 32, 4


@dataclass
class Kind:
    """A command and its count: `number` in all if `per` is None, else for each slot, gpu or node."""
    number: int = 1
    per: str | None = "slot"
    env: dict = field(default_factory=dict)  # None unsets
    arguments: list = field(default_factory=list)
    script: bool = False
    label: str = "a"


@dataclass
class Slot:
    count: int = 1
    cores: int = 0
    gpus: int = 0
    total: bool = False
    kinds: list = field(default_factory=lambda: [Kind()])
    env: dict = field(default_factory=dict)


@dataclass
class Group:
    """Nodes that are alike, or with `nodes` None, the slots of a job that names none."""
    form: str
    nodes: int | None
    slots: list
    gpus: int = 0  # on each node, outside every slot

    def slots_per_node(self, slot):
        return -(-slot.count // self.nodes) if slot.total else slot.count

    def holds(self, what):
        """The cores or gpus of one node, or of the whole job if it names no node."""
        inside = sum(self.slots_per_node(slot) * getattr(slot, what) for slot in self.slots)
        return inside + (self.gpus if what == "gpus" else 0)


@dataclass
class Job:
    name: str
    groups: list
    batch: bool = False
    jobs: list = field(default_factory=list)
    in_slots: bool = False  # whether each command is written in its slot
    cyclic: bool = False
    env: dict = field(default_factory=dict)
    inherit: bool = True
    cwd: str | None = None
    file: str | None = None
    streams: dict = field(default_factory=dict)
    sweep: bool = False
    fails: list = field(default_factory=lambda: [False])  # for each member
    slow: bool = False
    service: bool = False
    limit: int | None = None
    after: list = field(default_factory=list)  # of (word, job, member's number or None)

    @property
    def members(self):
        return [f"{self.name}.{i}" for i in range(len(self.fails))] if self.sweep else [self.name]

    @property
    def nodes(self):
        return self.groups[0].nodes and sum(group.nodes for group in self.groups)

    @property
    def fits_one_node(self):
        first = self.groups[0]
        return self.nodes in (None, 1) and first.holds("cores") <= NODE_CORES and first.holds("gpus") <= NODE_GPUS

    def awaited(self):
        """Each dependency as its word and the name of one member."""
        return [(word, name) for word, job, member in self.after
                for name in (job.members if member is None else [job.members[member]])]


@dataclass
class Task:
    kind: Kind
    env: dict
    node: int | None  # None if the system chooses
    cores: int
    gpus: set  # tuples that stand for a GPU within this job


def count_of(kind, slot, group):
    slots = slot.count if slot.total else slot.count * (group.nodes or 1)
    return kind.number * {None: 1, "slot": slots, "gpu": slots * slot.gpus, "node": group.nodes}[kind.per]


def seats_of(slot, group, cyclic):
    """For each kind of task in the slot, the node of each task, its slot there, and its place in that slot."""
    nodes, slots = group.nodes or 1, group.slots_per_node(slot)
    dealt = 0  # the tasks of all kinds go to the nodes in turn, and on each to its slots in turn
    for kind in slot.kinds:
        turns = range(dealt, dealt + count_of(kind, slot, group))
        seats = sorted((turn % nodes, turn // nodes % slots, turn // nodes // slots) for turn in turns)
        dealt = turns.stop
        if cyclic:
            seats = sorted(seats, key=lambda seat: [other for other in seats if other[0] == seat[0]].index(seat))
        yield kind, seats


def share_of(gpus, place, sharers):
    first = place * gpus // sharers
    return range(first, max((place + 1) * gpus // sharers, first + 1))


def tasks_of(job, whole_node_cores):
    """In the order of their ranks."""
    tasks, first_node = [], 0
    for group in job.groups:
        for number, slot in enumerate(group.slots):
            cores = whole_node_cores if group.form == "whole nodes" else slot.cores
            kinds = list(seats_of(slot, group, job.cyclic))
            sharers = Counter(seat[:2] for _, seats in kinds for seat in seats)
            each = max(1, cores // max(sharers.values()))
            for kind, seats in kinds:
                for seat in seats:
                    node = first_node + seat[0]
                    if slot.gpus:
                        share = share_of(slot.gpus, seat[2], sharers[seat[:2]])
                        gpus = {(node, number, seat[1], gpu) for gpu in share}
                    else:
                        gpus = {(node, "outside", gpu) for gpu in range(group.gpus)}
                    tasks.append(Task(kind, {**slot.env, **kind.env}, node if group.nodes else None, each, gpus))
        first_node += group.nodes or 0
    return tasks


def environment_of(job, outer):
    return {**(outer if job.inherit else {}), **job.env}


MET_BY = {"ok": {"succeeded"}, "failed": {"failed"}, "any": {"succeeded", "failed", "skipped"},
          "started": {"succeeded", "failed"}, "ready": {"succeeded"}}


def outcomes(jobs, skipped=False):
    """How each member ends, with those inside batches. Jobs come after those they wait for."""
    ends = {}
    for job in jobs:
        runs = not skipped and all(ends[name] in MET_BY[word] for word, name in job.awaited())
        inner = outcomes(job.jobs, not runs)
        ends.update(inner)
        for name, fails in zip(job.members, job.fails):
            ends[name] = "skipped" if not runs else "failed" if fails or "failed" in inner.values() else "succeeded"
    return ends
