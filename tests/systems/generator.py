"""Makes small random programs, as the classes of model.py and as text. Every task runs `./report` (report.sh)."""
import random
import shlex
from copy import deepcopy
from dataclasses import dataclass

from model import NODE_CORES, NODE_GPUS, NODES, Group, Job, Kind, Slot, count_of, outcomes, seats_of

AWKWARD = ["plain", "", "two words", "it's", 'say "hi"', "line\nbreak", "ends\n", "$HOME", "$(false)", "`false`",
           "{{id}}", "{{name}}", "-n", "--x=1", "a=b", "=", "back\\slash", "*", "%j%%", "a,b", "é\t;#", " edge "]
# A launcher may well have variables of its own called `name` or `rank`.
VARIABLES = ["ONE", "TWO", "KEPT", "CALLER", "name", "rank"]
CALLER = {"KEPT": "it's\n$kept", "CALLER": "yes", "name": "mine"}
FOLDER = "a folder"

FORMS = ["named nodes", "slots with no node", "whole nodes", "named nodes", "slots around nodes", "implied slot",
         "slots with no node", "named nodes", "several kinds of node"]
FEATURES = {
    *FORMS, "several kinds of slot", "several tasks in a slot", "tasks N", "per slot", "per gpu", "per node",
    "slot N total", "uneven count", "block", "cyclic", "gpus in slots", "shared gpus", "gpus outside slots",
    "job env", "job unset", "batch env", "batch unset", "task env", "task unset", "inherit-env false", "arguments",
    "run", "script", "file", "cwd", "stdin", "stdout", "stderr", "launch", "batch of jobs", "sweep", "limit",
    "after ok", "after any", "after failed", "after started", "after ready", "after a job", "after a sweep",
    "after a member", "failed", "skipped"}


class Dice(random.Random):
    even = False  # whether to keep to slots that are alike and counts that divide, which every system takes

    def chance(self, share):
        return self.random() < share

    def env(self, share):
        names = self.sample(VARIABLES, self.randint(1, 3)) if self.chance(share) else []
        return {name: None if self.chance(0.35) else self.choice(AWKWARD) for name in names}

    def kind(self, slot, nodes):
        if self.even:
            return Kind()
        per = self.choice(["slot", "slot", None, None] + ["gpu"] * bool(slot.gpus) + ["node"] * bool(nodes))
        return Kind(self.randint(1, 7) if per is None else self.choice([1, 1, 2, 3]), per)

    def slot(self, nodes, count, several):
        slot = Slot(count, self.choice([1, 1, 2, 3, 4, 6]), self.choice([0, 0, 0, 1, 2, 3, 4]))
        slot.kinds = [self.kind(slot, nodes) for _ in range(2 if several and self.chance(0.2) else 1)]
        return slot

    def slots(self, nodes, several):
        slots = [self.slot(nodes, self.randint(1, 3), several)]
        first = slots[0]
        if first.gpus and self.chance(0.15):
            first.cores = 0
        if several and self.chance(0.4):
            slots.append(deepcopy(first) if self.even else self.slot(nodes, self.randint(1, 3), several))
        elif nodes and not self.even and self.chance(0.3):
            first.count, first.total = nodes + self.randint(0, 3), True
        elif not nodes and self.chance(0.3):  # so that they take several nodes
            first.cores = 12
        return slots

    def group(self, form, most_nodes, several):
        if form == "slots with no node":
            slots = self.slots(None, several)
            return Group(form, None, slots, 0 if any(slot.gpus for slot in slots) else self.choice([0, 0, 1, 2]))
        nodes = self.randint(1, most_nodes)
        if form == "named nodes":
            return Group(form, nodes, self.slots(nodes, several), self.choice([0, 0, 0, 1, 2]))
        slot = self.slot(nodes, 1, False)
        if form == "whole nodes":
            slot.cores, slot.gpus = 0, self.choice([0, NODE_GPUS])
            slot.kinds = [self.kind(slot, nodes)]
        return Group(form, nodes, [slot])

    def groups(self, form, most_nodes=NODES, most_cores=NODE_CORES, several=True):
        while True:
            if form == "several kinds of node":
                groups = [self.group("named nodes", most_nodes // 2, False) for _ in range(2)]
                if self.even:
                    groups[1] = deepcopy(groups[0])
            else:
                groups = [self.group(form, most_nodes, several)]
            tasks = sum(count_of(kind, slot, group) for group in groups for slot in group.slots for kind in slot.kinds)
            room = 2 if form == "slots with no node" and most_nodes == NODES else 1
            if tasks <= 12 and all(group.holds("gpus") <= NODE_GPUS * room and group.holds("cores") <= most_cores * room
                                   for group in groups):
                return groups

    def job(self, name, groups, batch=False):
        job = Job(name, groups, batch, cyclic=self.chance(0.35), env=self.env(0.5), inherit=self.chance(0.8),
                  cwd=FOLDER if self.chance(0.2) else None,
                  file="".join(self.sample(AWKWARD, 3)) if self.chance(0.2) else None)
        slots = [slot for group in groups for slot in group.slots]
        if len(kinds_of(job)) == 1:
            job.in_slots = not batch and groups[0].form == "named nodes" and self.chance(0.5)
        elif batch or self.chance(0.2):  # one command for every kind of slot
            kinds = [Kind()]
            for slot in slots:
                slot.kinds = kinds
        else:
            job.in_slots = True
        for label, (slot, kind) in zip("abcd", kinds_of(job)):
            kind.label, kind.script = label, batch or self.chance(0.25)
            texts = [text for text in AWKWARD if not (kind.script and "\n" in text)]  # which would be indented
            kind.arguments = self.sample(texts, self.choice([0, 0, 1, 3]))
            if job.in_slots:
                slot.env, kind.env = self.env(0.3), self.env(0.3) if len(slot.kinds) > 1 else {}
        if not batch and self.chance(0.3):
            paths = {"stdin": "input", "stdout": self.choice([f"{name} out", "{{name}}.out", name + "-{{id}}"]),
                     "stderr": f"{name}.err"}
            job.streams = {stream: path for stream, path in paths.items() if self.chance(0.7)}
        return job

    def flow(self, name, count):
        """Jobs of one task each, since a task that fails may end another before it has reported."""
        jobs = []
        for letter in "abcdef"[:count]:
            job = Job(name + letter, [Group("one core", None, [Slot(cores=1)])], sweep=self.chance(0.45), slow=True)
            job.fails = [self.chance(0.3) for _ in range(self.randint(2, 3) if job.sweep else 1)]
            if job.sweep and self.chance(0.5):
                job.limit = self.randint(1, len(job.fails) - 1)
            for other in self.sample(jobs, min(len(jobs), self.choice([1, 1, 2]))):
                member = self.randrange(len(other.fails)) if other.sweep and self.chance(0.5) else None
                job.after.append((self.choice(["ok", "any", "failed", "started"]), other, member))
            jobs.append(job)
        return jobs

    def batch_of_jobs(self, name):
        nodes = self.randint(1, 2)
        batch = Job(name, [Group("implied slot", nodes, [Slot(cores=12, gpus=NODE_GPUS)])], True, env=self.env(0.9),
                    inherit=self.chance(0.8), cwd=FOLDER if self.chance(0.3) else None)
        if self.chance(0.5):
            batch.jobs = self.flow(name, 3)
        else:
            forms = ["named nodes", "slots with no node", "implied slot"]
            batch.jobs = [self.job(name + letter, self.groups(self.choice(forms), nodes, 8, False)) for letter in "ab"]
        if self.chance(0.6):
            service = Job(name + "s", [Group("one core", None, [Slot(cores=1)])], service=True)
            batch.jobs[0].after.append(("ready", service, None))
            batch.jobs.insert(0, service)
        return batch


@dataclass
class Program:
    number: int
    jobs: list

    @property
    def text(self):
        return "\n".join(line for job in self.jobs for line in job_lines(job)) + "\n"

    @property
    def features(self):
        ends = set(outcomes(self.jobs).values())
        return FEATURES & ends.union(*(features_of(job) for top in self.jobs for job in [top, *top.jobs]))


def generate(seed, number):
    """A program does not depend on how many others there are, and its jobs' names are its own."""
    dice, name = Dice(f"{seed}/{number}"), f"p{number}"
    form, dice.even = FORMS[number % len(FORMS)], number % 4 == 1
    if number % 10 == 7:
        return Program(number, dice.flow(name, 4))
    if number % 10 == 8:
        return Program(number, [dice.batch_of_jobs(name)])
    if number % 10 == 9:
        form = "named nodes" if form == "several kinds of node" else form
        return Program(number, [dice.job(name, dice.groups(form, several=dice.chance(0.4)), batch=True)])
    job = dice.job(name, dice.groups(form))
    if not job.streams and dice.chance(0.1):
        job.sweep, job.fails = True, [False, False]
    return Program(number, [job])


def kinds_of(job):
    return [(slot, kind) for group in job.groups for slot in group.slots for kind in slot.kinds]


def features_of(job):
    level = "batch" if job.batch else "job"
    found = {f"{level} {'unset' if value is None else 'env'}" for value in job.env.values()} | set(job.streams)
    for word, other, member in job.after:
        found |= {f"after {word}", "after a " + ("member" if member is not None else "sweep" if other.sweep else "job")}
    flags = [("inherit-env false", not job.inherit), ("cwd", job.cwd), ("file", job.file), ("sweep", job.sweep),
             ("limit", job.limit), ("batch of jobs", job.jobs), ("launch", job.batch and not job.jobs),
             ("several kinds of node", len(job.groups) > 1)]
    for group in [] if job.jobs else job.groups:
        flags += [(group.form, True), ("several kinds of slot", len(group.slots) > 1),
                  ("gpus outside slots", group.gpus and not all(slot.gpus for slot in group.slots))]
        for slot, (kind, seats) in ((slot, each) for slot in group.slots for each in seats_of(slot, group, job.cyclic)):
            found |= {f"task {'unset' if value is None else 'env'}" for value in {**slot.env, **kind.env}.values()}
            found |= {f"per {kind.per}" if kind.per else "tasks N", "script" if kind.script else "run"}
            flags += [("several tasks in a slot", len(slot.kinds) > 1), ("slot N total", slot.total),
                      ("uneven count", len(seats) % (group.nodes or slot.count)), ("gpus in slots", slot.gpus),
                      ("shared gpus", 0 < slot.gpus <= max(seat[2] for seat in seats)), ("arguments", kind.arguments),
                      ("cyclic" if job.cyclic else "block", 1 < (group.nodes or 0) < len(seats))]
    return found | {feature for feature, present in flags if present}


# The text. Each function gives a list of lines.

def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t") + '"'


def block(head, lines):
    if not lines:
        return [head]
    if len("; ".join(lines)) < 100 and not any(line.startswith(" ") for line in lines):
        return [f"{head} {{ {'; '.join(lines)} }}"]
    return [head + " {", *("  " + line for line in lines), "}"]


def env_lines(env):
    return [f"unset {name}" if value is None else f"env {name} = {quoted(value)}" for name, value in env.items()]


def command_lines(job, kind):
    wishes = {"slow": job.slow, "serve": job.service, "read": "stdin" in job.streams, "print": job.streams}
    actions = ",".join(action for action, wished in wishes.items() if wished) or "-"
    if any(job.fails):
        endings = ", ".join('",fail"' if fails else '""' for fails in job.fails)
        actions += f"\\([{endings}][i])" if job.sweep else ",fail"
    lines = [] if (kind.number, kind.per) == (1, "slot") else [
        f"tasks {kind.number}" + (f" per {kind.per}" if kind.per else "")]
    if not kind.script:
        member = job.name + (".\\(i)" if job.sweep else "")
        return lines + [" ".join(["run ./report", member, kind.label, actions, *map(quoted, kind.arguments)])]
    member = job.name + (".$MEMBER" if job.sweep else "")
    command = " ".join(["./report", member, kind.label, actions, *map(shlex.quote, kind.arguments)])
    body = [f"./report {member} script -", "$JSL_LAUNCH " + command] if job.batch else ["exec " + command]
    return lines + ["script <<END", *("  " + line for line in body), "END"]


def amounts(cores, gpus):
    return [f"{name} {count}" for name, count in (("core", cores), ("gpu", gpus)) if count]


def slot_lines(job, slot):
    lines = amounts(slot.cores, slot.gpus) + env_lines(slot.env)
    for kind in slot.kinds if job.in_slots else []:
        command = env_lines(kind.env) + command_lines(job, kind)
        lines += block("task", command) if len(slot.kinds) > 1 else command
    return block(f"slot {slot.count}" + " total" * slot.total, lines)


def group_lines(job, group):
    first = group.slots[0]
    inside = amounts(first.cores, first.gpus)
    if group.form == "one core":
        return []
    if group.form in ("whole nodes", "implied slot"):
        return block(f"node {group.nodes}", inside)
    if group.form == "slots around nodes":
        each = 2 if group.nodes % 2 == 0 and first.kinds[0].per == "node" else 1
        return block(f"slot {group.nodes // each}", block(f"node {each}", inside))
    slots = [line for slot in group.slots for line in slot_lines(job, slot)]
    if not group.nodes:
        return slots + [amount + " per node" for amount in amounts(0, group.gpus)]
    return block(f"node {group.nodes}", amounts(0, group.gpus) + slots)


def job_lines(job):
    lines = [line for group in job.groups for line in group_lines(job, group)]
    for word, other, member in job.after:
        lines.append("after " + ("" if word == "ok" else word + " ") + other.name +
                     ("" if member is None else f"({member})" if member % 2 else f".{member}"))
    settings = [('distribution "cyclic"', job.cyclic), ("inherit-env false", not job.inherit),
                (f"limit {job.limit}", job.limit), (f"cwd {quoted(job.cwd or '')}", job.cwd),
                (f'file "data" = {quoted(job.file or "")}', job.file), ("service", job.service),
                (f'ready "test -e {job.name}.up"', job.service),
                ("env MEMBER = i", job.sweep and any(kind.script for _, kind in kinds_of(job)))]
    lines += [line for line, present in settings if present] + env_lines(job.env)
    lines += [f"{stream} {quoted(path)}" for stream, path in job.streams.items()]
    if job.jobs:
        lines += [line for inner in job.jobs for line in job_lines(inner)]
    elif not job.in_slots:
        lines += command_lines(job, kinds_of(job)[0][1])
    head = ("batch " if job.batch else "job ") + job.name + (f" for i in 0..{len(job.fails) - 1}" if job.sweep else "")
    return block(head, lines)
