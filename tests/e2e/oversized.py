"""Input just past each limit, by every route that reaches it. test_limits.py and tests/bench/limits.py use it."""
import json
import resource
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

MEMORY_CAP = 10**9
TEXT, MEMBERS, DEEP = 16 << 20, 1 << 24, 100000
SIZE, NESTING, JOBS, STEPS, MANY = "16 MiB", r"\b256\b", "100,000", "50,000,000", r"2\^24|16777216"
IDS, HOSTS = f"0-{MEMBERS}", f"n[0-{MEMBERS}]"


@dataclass
class Oversized:
    """`command` reads the file `input`, and its refusal must match `limit`."""

    limit: str
    text: Callable[[], str]
    command: str = "build input"
    others: Callable[[], dict[str, str]] = field(default=dict)

    def write(self, folder: Path) -> None:
        for name, text in {"input": self.text(), "job.jsl": job(""), **self.others()}.items():
            (folder / name).write_text(text)


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def job(body: str) -> str:
    return f"job a {{\n{body}\nrun a\n}}\n"


def nest(opening: str, inside: str, closing: str, depth: int = DEEP) -> str:
    return opening * depth + inside + closing * depth


def doubled(first: str, step: str) -> str:
    """A job with a value that doubles forty times."""
    steps = "".join(f"let v{i + 1} = {step.replace('@', f'v{i}')}\n" for i in range(40))
    return f"let v0 = {first}\n{steps}{job('attr user.a = v40')}"


def templates(count: int, calls: int) -> str:
    chain = "".join(f"template t{i + 1}() {{ {f't{i}(); ' * calls}}}\n" for i in range(count))
    return f"template t0() {{ }}\n{chain}{job(f't{count}()')}"


def jobspec(count: str = "1", inside: str = '{"type":"core","count":1}', system: str = '"duration":1') -> str:
    return (f'{{"version":1,"resources":[{{"type":"slot","label":"a","count":{count},"with":[{inside}]}}],'
            f'"tasks":[{{"command":["a"],"slot":"a","count":{{"per_slot":1}}}}],'
            f'"attributes":{{"system":{{{system}}}}}}}')


def as_yaml(text: str) -> str:
    return "---\n" + text.replace('":', '": ')


def deep_resources(depth: int) -> str:
    return jobspec(inside=nest('{"type":"x","count":1,"with":[', '{"type":"core","count":1}', "]}", depth))


def aliases(first: str, step: str) -> str:
    steps = "".join(f',"a{i + 1}":&a{i + 1} {step.replace("@", f"*a{i} ")}' for i in range(40))
    return as_yaml(jobspec(system=f'"a0":&a0 {first}{steps}'))


def script(directive: str) -> str:
    return f"#!/bin/sh\n{directive}\nhostname\n"


def cluster(limit: str, text: Callable[[], str]) -> Oversized:
    return Oversized(limit, text, "match job.jsl --cluster input")


def imported(limit: str, text: Callable[[], str]) -> Oversized:
    return Oversized(limit, text, "import input")


def rv2(resources: str, rest: str = "") -> str:
    return f'{{"version":2,"type":"R",{rest}"resources":{resources}}}\n'


def rv2_grid(outer: str, count: int, inner: str, each: int) -> str:
    return f'{{"type":"{outer}","ids":"1-{count}","children":[{{"type":"{inner}","ids":"1-{each}"}}]}}'


def rv1(ranks: str, cores: str, hosts: str, **rest: object) -> str:
    return json.dumps({"version": 1, "execution": {"R_lite": [{"rank": ranks, "children": {"core": cores}}],
                                                   "nodelist": [hosts]}, **rest})


def flux_config(hosts: str, cores: str) -> str:
    return json.dumps({"resource": {"config": [{"hosts": hosts, "cores": cores}]}})


def jgf_chain(length: int) -> str:
    return json.dumps({"graph": {"nodes": [{"id": str(i), "metadata": {"type": "x"}} for i in range(length)],
                                 "edges": [{"source": str(i), "target": str(i + 1)} for i in range(length - 1)]}})


PROGRAMS = {
    "source": Oversized(SIZE, lambda: job("") + "#" * TEXT),
    "source to format": Oversized(SIZE, lambda: job("") + "#" * TEXT, "fmt input"),
    "endless source": Oversized(SIZE, str, "build /dev/zero"),
    "used file": Oversized(SIZE, lambda: 'use "big"\n' + job(""), others=lambda: {"big": "#" * (TEXT + 1)}),
    "embedded file": Oversized(SIZE, lambda: job('file "a" from "big"'), others=lambda: {"big": "#" * (TEXT + 1)}),
    "embedded script": Oversized(SIZE, lambda: 'job a { script "big" }', others=lambda: {"big": "#" * (TEXT + 1)}),
    "joined string": Oversized(SIZE, lambda: doubled('"ab"', "@ + @")),
    "interpolated string": Oversized(SIZE, lambda: doubled('"ab"', r'"\(@)\(@)"')),
    "blocks": Oversized(NESTING, lambda: job(nest("slot {", "core", "}"))),
    "blocks to format": Oversized(NESTING, lambda: job(nest("slot {", "core", "}")), "fmt input"),
    "else if": Oversized(NESTING, lambda: job("if false { } else " * DEEP + "{ }")),
    "parentheses": Oversized(NESTING, lambda: job("core " + nest("(", "1", ")"))),
    "sum": Oversized(NESTING, lambda: job("core 1" + " + 1" * DEEP)),
    "negation": Oversized(NESTING, lambda: "let a = " + "not " * DEEP + "true"),
    "interpolations": Oversized(NESTING, lambda: job("name " + nest(r'"\(', "1", ')"'))),
    "json()": Oversized(NESTING, lambda: job(f"attr user.a = json('{nest('[', '', ']')}')")),
    "attribute key": Oversized(NESTING, lambda: job("attr user" + ".a" * DEEP + " = 1")),
    "constraint": Oversized("nest", lambda: job(f'require "{nest("(", "a", ")")}"')),
    "use": Oversized(NESTING, lambda: 'use "0"\n' + job(""),
                     others=lambda: {str(i): f'use "{i + 1}"' for i in range(300)}),
    "templates": Oversized(NESTING, lambda: templates(300, 1)),
    "sweep": Oversized(JOBS, lambda: "job a for i in 0..100000 { run a }"),
    "product of sweeps": Oversized(JOBS, lambda: "job a for i in 1..9999, j in 1..9999, k in 1..9999 { run a }"),
    "many sweeps": Oversized(JOBS, lambda: "".join(f"job a{i} for i in 1..1000 {{ run a }}\n" for i in range(999))),
    "sweeps in batches": Oversized(JOBS, lambda: "batch b for i in 1..999 { job a for j in 1..999 { run a } }"),
    "written jobs": Oversized(JOBS, lambda: "".join(f"job a{i} {{ run a }}\n" for i in range(100001))),
    "dependencies": Oversized("1,000,000", lambda: "job a { run a }\n"
                                                   "job b for i in 1..50000 { " + "after a; " * 50000 + "run a }"),
    "steps in templates": Oversized(STEPS, lambda: templates(60, 2)),
    "steps in a sweep": Oversized(STEPS, lambda: "job a for i in 1..99999 { run a; core 1" +
                                  f" + ({' + '.join('i' * 100)})" * 100 + " }"),
    "steps in strings": Oversized(STEPS, lambda: f"let s = '{'x' * 10**6}'\n"
                                                 "job a for i in 1..99999 { env A = \"\\(s)\\(i)\"; run a }"),
    "nested list": Oversized(MANY, lambda: doubled("[1, 2]", "[@, @]")),
    "joined list": Oversized(STEPS, lambda: doubled("[1, 2]", "@ + @")),
    "required hosts": Oversized(MANY, lambda: job(f'require "host:{HOSTS}"')),
    "required ranks": Oversized(MANY, lambda: job(f'require "rank:{IDS}"')),
}

JOBSPECS = {
    "JSON resources": Oversized(NESTING, lambda: deep_resources(300)),
    "JSON nesting": Oversized(NESTING, lambda: deep_resources(DEEP)),
    "JSON attributes": Oversized(NESTING, lambda: jobspec(system='"a":' + nest("[", "", "]", 300))),
    "JSON constraint": Oversized(NESTING, lambda: jobspec(system='"constraints":' + nest('{"not":[', "", "]}", 300))),
    "JSON count": Oversized(MANY, lambda: jobspec(count=f'"1,3-{MEMBERS + 2}"')),
    "JSON hostlist": Oversized(MANY, lambda: jobspec(system=f'"constraints":{{"hostlist":["{HOSTS}"]}}')),
    "JSON ranks": Oversized(MANY, lambda: jobspec(system=f'"constraints":{{"ranks":["{IDS}"]}}')),
    "YAML resources": Oversized(NESTING, lambda: as_yaml(deep_resources(300))),
    "YAML nesting": Oversized(NESTING, lambda: as_yaml(deep_resources(DEEP))),
    "YAML aliases": Oversized(MANY, lambda: aliases("[1]", "[@, @]")),
    "YAML merges": Oversized(MANY, lambda: aliases("{x: 1}", "{<<: [@, @]}")),
    "YAML aliases of text": Oversized("MiB", lambda: aliases("x" * 10**6, "[@, @]")),
    "shape levels": Oversized(NESTING, str, "import --shape slot/" + "x/" * 9999 + "core"),
    "shape lists": Oversized(NESTING, str, "import --shape slot/" + nest("[x/", "core", "]", 9999)),
    "shape count": Oversized(MANY, str, f"import --shape slot=1,3-{MEMBERS + 2}/core"),
}

SCRIPTS = {
    "sbatch script": imported(SIZE, lambda: script("#SBATCH -N1\n" + "#" * TEXT)),
    "sbatch array": imported(JOBS, lambda: script("#SBATCH --array=0-4000000")),
    "flux script": imported(SIZE, lambda: script("# flux: -N1\n" + "#" * TEXT)),
    "flux hosts": imported(MANY, lambda: script(f"# flux: -N1 --requires=host:{HOSTS}")),
    "flux attribute": imported("128 deep", lambda: script("# flux: -N1 -S user" + ".a" * DEEP + "=1")),
}

CLUSTERS = {
    "cluster block": cluster(MANY, lambda: "cluster c { node 4096 { core 4096 } }"),
    "cluster hosts": cluster(MANY, lambda: f'cluster c {{ hosts "{HOSTS}"; node }}'),
    "cluster ids": cluster(MANY, lambda: f'cluster c {{ node {{ core {{ ids "{IDS}" }} }} }}'),
    "cluster additions": cluster(MANY, lambda: 'cluster c { hosts "n[1-4096]"; node 4096\n'
                                               'on "n[1-4096]" { core 4096 } }'),
    "Rv2 vertices": cluster(MANY, lambda: rv2(rv2_grid("node", 4096, "core", 4096))),
    "Rv2 ids": cluster(MANY, lambda: rv2(f'{{"type":"node","ids":"{IDS}"}}')),
    "Rv2 hosts": cluster(MANY, lambda: rv2('{"type":"node","ids":"0"}', f'"nodelist":["{HOSTS}"],')),
    "Rv2 edges": cluster(MANY, lambda: rv2(rv2_grid("rack", 1, "node", 9999)) +
                         '{"type":"edge","labels":"x","from":"rack[1]","to":"rack[1]/node[1-9999]"}\n' * 1700),
    "Rv2 nesting": cluster(NESTING, lambda: rv2(nest('{"type":"x","ids":"0","children":[', "", "]}"))),
    "Rv1 vertices": cluster(MANY, lambda: rv1("0-4095", "0-4095", "n[0-4095]")),
    "Rv1 hosts with a core": cluster(MANY, lambda: rv1("0-8999999", "0", "n[0-8999999]")),
    "Rv1 ranks": cluster(MANY, lambda: rv1(IDS, "0", "n0")),
    "Rv1 cores": cluster(MANY, lambda: rv1("0", IDS, "n0")),
    "Rv1 hosts": cluster(MANY, lambda: rv1("0", "0", HOSTS)),
    "Rv1 topology": cluster(MANY, lambda: rv1("0-4095", "0", "n[0-4095]", scheduling={
        "writer": "TreePool", "children": [{"ranks": "0-4095", "topo": {"socket": [{"memory": 1}] * 4096}}]})),
    "configured vertices": cluster(MANY, lambda: flux_config("n[0-4095]", "0-4095")),
    "configured hosts with a core": cluster(MANY, lambda: flux_config("n[0-8999999]", "0")),
    "configured hosts": cluster(MANY, lambda: flux_config(HOSTS, "0")),
    "configured cores": cluster(MANY, lambda: flux_config("n0", IDS)),
    "JGF containment": cluster(NESTING, lambda: jgf_chain(DEEP)),
    "JGF nesting": cluster(NESTING, lambda: '{"graph":{"a":' + nest("[", "", "]") + "}}"),
    "lstopo nesting": cluster(NESTING, lambda: '<topology version="2.0">' +
                              nest('<object type="Group">', "", "</object>") + "</topology>"),
}

OVERSIZED = {**PROGRAMS, **JOBSPECS, **SCRIPTS, **CLUSTERS}
