"""Why each job of a schedule starts when it does: cases, and experiments on random programs."""
import json
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timezone

import pytest

NOW, NOW_SECONDS = "2027-01-01T00:00Z", 1798761600
ONE_HOST = 'cluster s { hosts "n1"; node 1 { core 8; gpu 2; memory 64GiB } }\n'
FOUR_HOSTS = 'cluster s { hosts "n[1-4]"; node 4 { core 8; gpu 2; memory 64GiB } }\n'


def schedule(jsl, source, *flags):
    return jsl("schedule", "--now", NOW, *flags, "-", stdin=source)


def waits(jsl, source, *flags):
    """The kind and the jobs of each that waits."""
    return {result["job"]: (result["waits"]["for"], *result["waits"]["jobs"])
            for result in schedule(jsl, source, "--json", *flags).objects if "waits" in result}


def critical_path(jsl, source, *flags):
    page = schedule(jsl, source, "--html", *flags).out
    data = json.JSONDecoder().raw_decode(page, page.index('{"now":'))[0]
    return [data["bookings"][step["booking"]]["name"] for step in data["path"]]


def jobs(text):
    """A job from each line of `NAME: SETTINGS`."""
    return "".join(f"job {name} {{{settings}; run x }}\n"
                   for name, settings in (line.strip().split(":", 1) for line in text.strip().splitlines()))


BYSTANDER = ONE_HOST + jobs("""other: core 1; duration 2h
    prep: core 1; duration 1h
    sim for i in 1..2: after prep; core 6; duration 1h
    merge: after sim; core 1; duration 30m""")
LIMIT = FOUR_HOSTS + jobs("sim for i in 1..3: limit 1; core 1; duration 1h")
SKIPPED = FOUR_HOSTS + jobs("""prep: node 1; duration 1h
    solve: after prep; node 2; duration 3h
    rescue: after failed solve; core 1; duration 10m
    report: after rescue; core 1; duration 10m
    cleanup: after any report; core 1; duration 10m""")
RESERVED = ONE_HOST + 'reservation dat { not-before "2027-01-01T01:00Z"; duration 2h; node 1 }\n' + jobs("""
    inside: within dat; node 1; duration 1h
    outside: core 1; duration 90m
    late: not-before "2027-01-01T03:10Z"; core 1; duration 1m""")
CASES = {
    "bystander": (BYSTANDER, ["prep", "sim.1", "sim.2", "merge"], {
        "sim.1": ("dependency", "prep"), "sim.2": ("resources", "sim.1"), "merge": ("dependency", "sim.2")}),
    "limit": (LIMIT, ["sim.1", "sim.2", "sim.3"], {"sim.2": ("limit", "sim.1"), "sim.3": ("limit", "sim.2")}),
    "skipped": (SKIPPED, ["prep", "solve", "cleanup"], {
        "solve": ("dependency", "prep"), "cleanup": ("dependency", "solve")}),
    "reserved": (RESERVED, ["dat", "outside"], {
        "dat": ("not-before",), "inside": ("reservation",), "outside": ("resources", "dat"), "late": ("not-before",)}),
}


@pytest.mark.parametrize("case", CASES)
def test_waits_and_the_critical_path_are_the_same_from_a_state(jsl, case):
    source, path, expected = CASES[case]
    assert critical_path(jsl, source) == path
    assert waits(jsl, source, "--state", "state.json") == expected
    cluster = source.splitlines()[0]
    assert waits(jsl, cluster, "--state", "state.json") == expected
    assert critical_path(jsl, cluster, "--state", "state.json") == path


@pytest.mark.parametrize(("case", "notes"), [
    ("bystander", ["prep", "what sim.1 holds", "sim.2"]),
    ("limit", ["the limit of its sweep, until sim.1 ends", "the limit of its sweep, until sim.2 ends"]),
    ("reserved", ["its not-before time", "dat to open", "what dat holds", "its not-before time"])])
def test_the_table_says_why_each_job_waits(jsl, case, notes):
    assert re.findall(r"^  waits for (.*)", schedule(jsl, CASES[case][0]).out, re.MULTILINE) == notes


@pytest.mark.parametrize(("first", "second", "asked", "named"), [
    ("core 1", "core 1; gpu 2", "core 1; gpu 1", ["b"]),
    ("core 1; memory 1GiB", "core 1; memory 60GiB", "core 1; memory 32GiB", ["b"]),
    ("core 1; memory 30GiB", "core 1; memory 30GiB", "core 1; memory 40GiB", ["a", "b"]),
    ("core 1", "core 1", "node 1", ["a", "b"])])
def test_of_jobs_that_end_together_only_those_in_the_way_are_named(jsl, first, second, asked, named):
    source = ONE_HOST + jobs(f"a: {first}; duration 1h\nb: {second}; duration 1h\nc: {asked}; duration 1h")
    assert waits(jsl, source) == {"c": ("resources", *named)}


def test_a_sweep_that_waits_for_a_sweep_is_kept_with_one_list_of_names(jsl):
    source = FOUR_HOSTS + jobs("a for i in 1..6: core 1; duration 1h\nb for i in 1..3: after a; core 1; duration 1h")
    expected = ("dependency", *(f"a.{i}" for i in range(1, 7)))
    assert waits(jsl, source, "--state", "state.json") == dict.fromkeys(["b.1", "b.2", "b.3"], expected)
    assert (jsl.folder / "state.json").read_text().count('"awaited":') == 1
    schedule(jsl, FOUR_HOSTS, "--state", "state.json", "--release", "b.1")
    assert waits(jsl, FOUR_HOSTS, "--state", "state.json") == dict.fromkeys(["b.2", "b.3"], expected)
    assert "waits for a.1, a.2 and 4 more" in schedule(jsl, FOUR_HOSTS, "--state", "state.json").out


@pytest.mark.parametrize(("request_", "kind"), [("node 4", "resources"), ("after a; core 1", "dependency")])
def test_a_released_job_is_not_waited_for_and_a_later_namesake_is_not_blamed(jsl, request_, kind):
    state = ("--state", "state.json")
    schedule(jsl, FOUR_HOSTS + jobs(f"a: node 4; duration 1h\nb: {request_}; duration 1h"), *state)
    # The namesake ends when `b` starts, and is itself kept in the last round.
    for source, flags in [("", ["--release", "a"]), (jobs("a: core 1; duration 1h"), []), ("", [])]:
        results = schedule(jsl, FOUR_HOSTS + source, "--json", *state, *flags).objects
        assert results[0]["waits"] == {"for": kind, "jobs": [], "gone": ["a"]}
        assert "\n  was placed after a, since gone or changed\n" in schedule(jsl, FOUR_HOSTS, *state).out
        assert "b" not in critical_path(jsl, FOUR_HOSTS, *state)[1:]


def test_a_job_still_waits_for_those_that_are_not_released(jsl):
    schedule(jsl, FOUR_HOSTS + jobs("a for i in 1..2: node 2; duration 1h\nb: node 4; duration 1h"), "--state", "s")
    assert "waits for what a.2 holds" in schedule(jsl, FOUR_HOSTS, "--state", "s", "--release", "a.1").out
    assert schedule(jsl, FOUR_HOSTS, "--state", "s", "--json").objects[-1]["waits"] == {
        "for": "resources", "jobs": ["a.2"], "gone": ["a.1"]}
    assert critical_path(jsl, FOUR_HOSTS, "--state", "s") == ["a.2", "b"]


@pytest.mark.parametrize(("size", "more"), [(100, {}), (103, {"more_jobs": 3})])
def test_json_lists_a_hundred_jobs_and_counts_the_rest(jsl, size, more):
    source = "cluster c { node 1 { core 128 } }\n" + jobs(
        f"a for i in 1..{size}: core 1; duration 1h\nb: after a; core 1; duration 1h")
    assert schedule(jsl, source, "--json").objects[-1]["waits"] == {
        "for": "dependency", "jobs": [f"a.{i}" for i in range(1, 101)], **more}


def test_a_wait_for_a_start_says_so(jsl):
    source = FOUR_HOSTS + jobs("""a: core 1; duration 1h
        b: after a; core 1; duration 1h
        begun: after started b; core 1; duration 1m
        ended: after b; core 1; duration 1m
        both: after a; after started b; core 1; duration 1m""")
    for given in (source, FOUR_HOSTS):
        assert re.findall(r"^  waits for (.*)", schedule(jsl, given, "--state", "s").out, re.MULTILINE) == [
            "a", "b to start", "b", "a and b to start or end"]


def test_of_several_that_are_waited_for_the_path_takes_the_one_that_starts_last(jsl):
    assert critical_path(jsl, FOUR_HOSTS + jobs("""long: core 1; duration 2h
        short: not-before "2027-01-01T01:00Z"; core 1; duration 1h
        long2: core 1; duration 2h
        last: after long, short, long2; core 1; duration 1h""")) == ["short", "last"]


def test_match_gives_the_name_of_a_job_with_or_without_a_time(jsl):
    source = ONE_HOST + jobs('a: name "first"; core 1\nb: core 1\nc: name "huge"; core 99')
    for flags in ([], ["--now", NOW]):
        results = jsl("match", "--json", *flags, "-", stdin=source, status=1).objects
        assert [result.get("name") for result in results] == ["first", None, "huge"]


def test_the_table_sets_a_name_apart_from_the_id(jsl):
    assert "\nhot (Hot burn) " in schedule(jsl, ONE_HOST + jobs('hot: name "Hot burn"; core 1; duration 1h')).out


def test_a_kept_job_that_has_started_no_longer_waits(jsl):
    schedule(jsl, LIMIT, "--state", "state.json")
    results = jsl("schedule", "--json", "--now", "2027-01-01T01:00Z", "--state", "state.json", "-", stdin=FOUR_HOSTS)
    assert {result["job"]: "waits" in result for result in results.objects} == {"sim.2": False, "sim.3": True}


def test_the_name_of_a_job_is_a_key_and_is_kept(jsl):
    for source in (jobs('a: name "first light"; core 1; duration 1h\nb: core 1; duration 1h'), ""):
        results = schedule(jsl, ONE_HOST + source, "--json", "--state", "state.json").objects
        assert {result["job"]: result.get("name") for result in results} == {"a": "first light", "b": None}


# ---- Experiments ----

@dataclass
class Family:
    """A job, or a sweep of `size` like jobs."""
    name: str
    request: str
    size: int = 0
    limit: int = 0
    not_before: int = 0
    within: bool = False
    after: list = field(default_factory=list)  # of (how, Family)

    @property
    def members(self):
        return [f"{self.name}.{i + 1}" for i in range(self.size)] or [self.name]

    def source(self):
        settings = [self.request, *(f"after {how} {other.name}" for how, other in self.after),
                    *[f"limit {self.limit}"][:self.limit], *[not_before(self.not_before)][:self.not_before]]
        return jobs(f"{self.name}{f' for i in 1..{self.size}' if self.size else ''}: {'; '.join(settings)}")


def not_before(seconds):
    return f'not-before "{datetime.fromtimestamp(seconds, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"'


def random_cluster(dice):
    """Four hosts or more, in racks whose power cannot feed them all."""
    node = f"via power pdu; power 600W; core {dice.choice([4, 6])}; gpu 2; memory {dice.choice([8, 12])}GiB"
    return ("use std.topology\nuse std.power\n"
            f"cluster c {{ rack 2 {{ pdu {{ power 1000W }}; node {dice.choice([2, 3])} {{ {node} }} }} }}\n")


def random_family(dice, earlier):
    """Durations are few, so that many jobs end together."""
    shape = dice.choice([
        f"node {dice.randint(1, 2)}", f"core {dice.randint(1, 4)}", f"core 1; gpu {dice.randint(1, 2)}",
        f"core {dice.randint(1, 2)}; memory {dice.randint(1, 7)}GiB", f"slot {dice.randint(2, 8)} {{ core 1 }}",
        f"slot {dice.randint(2, 4)} {{ core 1; memory {dice.randint(1, 4)}GiB }}",
        f"slot {dice.randint(2, 5)}..8 {{ core 1 }}", f"node 1 {{ power {dice.choice([300, 600])}W }}"])
    family = Family(f"j{len(earlier)}", f"{shape}; duration {dice.choice([10, 10, 20, 30])}m")
    if dice.random() < 0.2 and "power" not in shape:
        family.request += '; within "dat"'
        family.within = True
    if dice.random() < 0.4:
        family.size, family.limit = dice.randint(2, 5), dice.choice([0, 0, 1, 2])
    if dice.random() < 0.1:
        family.not_before = NOW_SECONDS + 300 * dice.randint(1, 8)
    family.after = [(dice.choice(["", "", "any", "any", "started", "failed"]), other)
                    for other in dice.sample(earlier, min(len(earlier), dice.choice([0, 0, 0, 1, 1, 2])))]
    return family


class Laboratory:
    """A random schedule in a state file, from which any moment of its making can be had again, with changes."""
    OPENING = NOW_SECONDS + 1800

    def __init__(self, jsl, seed):
        dice = random.Random(seed)
        self.jsl, self.cluster, self.families = jsl, random_cluster(dice), []
        self.policy = dice.choice(["low", "high", "best-fit"])
        for _ in range(14):
            self.families.append(random_family(dice, self.families))
        self.family_of = {name: family for family in self.families for name in family.members}
        self.source = (self.cluster + 'reservation dat { start "2027-01-01T00:30Z"; duration 2h; node 2 }\n' +
                       "".join(family.source() for family in self.families))
        self.results = {result["job"]: result for result in self.run(self.source, f"{seed}.json")}
        self.state = (jsl.folder / f"{seed}.json").read_bytes()
        self.placed = [name for name, result in self.results.items() if "start" in result]

    def run(self, source, state, *flags):
        done = self.jsl("schedule", "--json", "--now", NOW, "--policy", self.policy, "--state", state, *flags, "-",
                        stdin=source, status=None)
        assert done.objects, done.err + source
        return done.objects

    def start_without(self, job, absent, *settings):
        """When the job starts among just the bookings that were there before it, less some."""
        self.jsl.write("trial.json", self.state)
        dropped = [*self.placed[self.placed.index(job):], *absent]
        flags = [f"--release={name}" for name in sorted(dropped, key=lambda name: name == "dat")]
        probe = jobs(f"probe: {'; '.join([self.family_of[job].request, *settings])}")
        return self.run(self.cluster + probe, "trial.json", *flags)[-1].get("start")

    def fits_sooner_without(self, job, absent):
        sooner = self.results[job]["start"] - 1
        return self.start_without(job, absent, not_before(sooner)) == sooner

    def dependencies(self, job):
        """Each as (how, name). A skipped job is over when the first of its own fails; None if that is unclear."""
        for how, family in self.family_of[job].after:
            for name in family.members:
                yield from [(how, name)] if name in self.placed else self.skippers(name)

    def skippers(self, job):
        failing = []
        for how, family in self.family_of[job].after:
            for name in family.members:
                if name in self.placed:
                    failing += [("any", name)] if how == "failed" else []
                elif self.results[name]["status"] != "skipped":
                    return [None]
                elif how != "any":
                    failing += self.skippers(name)
        if None in failing:
            return [None]
        first = min(self.results[name]["end"] for _, name in failing)
        return [(how, name) for how, name in failing if self.results[name]["end"] == first]

    def check_resources(self, job, named):
        assert self.fits_sooner_without(job, named), "it starts no sooner without them"
        for name in named:
            assert not self.fits_sooner_without(job, set(named) - {name}), f"{name} is a bystander"

    def check_dependency(self, job, named):
        dependencies = list(self.dependencies(job))
        if None in dependencies:
            return
        start = self.results[job]["start"]

        def start_despite(ignored):
            after = sorted({f'after {how} "{name}"' for how, name in dependencies if name not in ignored})
            return self.start_without(job, ignored, *after)
        # Its resources may come free at that same moment.
        assert start_despite(named) < start or not self.fits_sooner_without(job, named), "it starts no sooner"
        for name in named:
            assert any(other == name and self.results[name]["start" if how == "started" else "end"] == start
                       for how, other in dependencies), f"{name} is a bystander"

    def check_limit(self, job, named):
        family, start = self.family_of[job], self.results[job]["start"]
        earlier = [self.results[name] for name in self.placed[:self.placed.index(job)] if name in family.members]
        running = [other for other in earlier if other["start"] < start <= other["end"]]
        assert len(running) == family.limit, "the limit is not reached"
        assert named == [other["job"] for other in running if other["end"] == start], "one is a bystander"

    def check(self, job, kind, named):
        family, start = self.family_of[job], self.results[job]["start"]
        if kind == "not-before":
            assert (start, named) == (family.not_before, [])
        elif kind == "reservation":
            assert (family.within, start, named) == (True, self.OPENING, [])
        else:
            assert named, "it names nothing"
            getattr(self, f"check_{kind}")(job, named)

    def claims(self):
        for job in self.placed[1:]:
            result = self.results[job]
            assert ("waits" in result) == (result["start"] > NOW_SECONDS)
            if "waits" in result:
                yield job, result["waits"]["for"], result["waits"]["jobs"]


@pytest.mark.parametrize("seeds", [range(first, first + 15) for first in (0, 15, 30)], ids=str)
def test_without_the_jobs_that_it_names_a_job_starts_sooner_and_none_is_a_bystander(jsl, seeds):
    kinds = Counter()
    for seed in seeds:
        laboratory = Laboratory(jsl, seed)
        for job, kind, named in laboratory.claims():
            try:
                laboratory.check(job, kind, named)
            except AssertionError as error:
                pytest.fail(f"seed {seed}: {job} waits for {kind} {named}: {error}\n{laboratory.source}")
            kinds[kind] += 1
            kinds["several holders"] += kind == "resources" and len(named) > 1
    assert len(+kinds) == 6, kinds


def test_the_experiments_catch_a_bystander_and_a_holder_left_out(jsl):
    for laboratory in (Laboratory(jsl, seed) for seed in range(45)):
        for job, kind, named in laboratory.claims():
            others = [name for name in laboratory.placed[:laboratory.placed.index(job)]
                      if name not in named and laboratory.results[name]["end"] == laboratory.results[job]["start"]]
            if kind == "resources" and len(named) > 1 and others:
                with pytest.raises(AssertionError, match="is a bystander"):
                    laboratory.check(job, kind, [*named, others[0]])
                with pytest.raises(AssertionError, match="no sooner"):
                    laboratory.check(job, kind, named[1:])
                return
    pytest.fail("no schedule has such a job")
