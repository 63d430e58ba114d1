"""Input that grows along one dimension at a time, for limits.py."""
import json
from collections.abc import Callable
from dataclasses import dataclass

from oversized import as_yaml, flux_config, job, jobspec, rv1, rv2, rv2_grid, script


@dataclass
class Dimension:
    size: int  # the larger of the two that are run
    text: Callable[[int], str]
    command: str = "build input"
    status: int = 0


def each(pattern: str, count: int, between: str = "\n") -> str:
    """`pattern` with each number in the place of `@`, and the next in the place of `%`."""
    return between.join(pattern.replace("@", str(i)).replace("%", str(i + 1)) for i in range(count))


def in_job(pattern: str) -> Callable[[int], str]:
    return lambda n: job(each(pattern, n))


def chain(n: int) -> str:
    body = 'duration 1h; queue "q"; container "a"; core; memory 1GiB; run a'
    return f"job a0 {{ {body} }}\n" + each(f"job a% {{ after a@; {body} }}", n)


def wide_job(n: int) -> str:
    return job('duration 1h; queue "q"; container "a"; core; memory 1GiB\n' + each('env A@ = "a"', n))


def jgf(n: int) -> str:
    nodes = [{"id": str(i), "metadata": {"type": "core" if i % 2 else "node"}} for i in range(n)]
    return json.dumps({"graph": {"nodes": nodes,
                                 "edges": [{"source": str(i), "target": str(i + 1)} for i in range(0, n, 2)]}})


def linked_cluster(n: int) -> str:
    return ("use std.topology\nuse std.rabbit\n"
            f"cluster c {{ rack {n // 4} {{ rabbit; node 4 {{ via storage rabbit; core }} }} }}")


LOAD, IMPORT, CHECK = "match job.jsl --cluster input", "import input", "check input"
SYSTEMS = ("flux", "slurm", "kubernetes", "minicluster", "aws-batch", "google-batch")
TARGETS = {**{name: f"build input --to {name} --lossy" for name in ("rfc14", "v1", "plan", "summary", "dot")},
           **{name: f"build input --to {name} --lossy -o out" for name in SYSTEMS}, "YAML": "build input --yaml"}

DIMENSIONS = {
    "values": Dimension(50000, lambda n: "let v0 = 1\n" + each("let v% = v@ + 1", n) + "\n" + job(f"core v{n}")),
    "types": Dimension(20000, lambda n: each("type t@", n) + "\n" + job(each("t@", n))),
    "jobs": Dimension(30000, lambda n: each("job a@ { run a }", n)),
    "a sweep": Dimension(50000, lambda n: f"job a for i in 1..{n} {{ run a }}"),
    "a chain of dependencies": Dimension(20000, chain),
    "dependencies of one job": Dimension(30000, lambda n: each("job a@ { run a }", n) + "\n" + in_job("after a@")(n)),
    "jobs in a batch": Dimension(20000, lambda n: f"batch b {{ node\n{each('job a@ { run a }', n)} }}"),
    "env": Dimension(50000, in_job("env A@ = 1")),
    "attributes": Dimension(50000, in_job("attr user.a@ = 1")),
    "files": Dimension(30000, in_job('file "a@" = "a"')),
    "constraints": Dimension(30000, in_job('require "a@"')),
    "slots": Dimension(20000, in_job("slot { core }")),
    "labels": Dimension(20000, in_job("slot as s@ { core as c@ }")),
    "tasks": Dimension(20000, lambda n: f"job a {{ slot {{ core\n{each('task { run a }', n)} }} }}"),
    "scripts": Dimension(20000, lambda n: "job a {\n" + each("slot { core; script <<E\na @\nE\n}", n) + " }"),
    "templates": Dimension(30000, lambda n: each("template t@() { env A@ = 1 }", n) + "\n" + in_job("t@()")(n)),
    "errors": Dimension(30000, lambda n: each("let v@ = w@", n), CHECK, 1),
    "warnings": Dimension(50000, lambda n: each("let v@ = 1", n) + "\n" + job(""), CHECK),
    "errors on one line": Dimension(30000, lambda n: job(each("cores@", n, "; ")), CHECK, 1),
    "a long line": Dimension(300000, lambda n: f"job a {{ run {each('a@', n, ' ')} }}"),
    "a long script": Dimension(500000, lambda n: f"job a {{ script <<E\n{each('echo @', n)}\nE\n}}"),
    "formatting lines": Dimension(50000, lambda n: each("job a@{core 1;run a;} # a", n), "fmt input"),
    "formatting a list": Dimension(200000, lambda n: f"let a = [{each('@', n, ',')}]", "fmt input"),
    "fixes": Dimension(1000, lambda n: each("job a@ { duraton 5m; run a }", n), "check --fix input"),
    "JSON jobspecs": Dimension(10000, lambda n: each(jobspec(), n)),
    "YAML jobspecs": Dimension(10000, lambda n: each(as_yaml(jobspec()), n)),
    "YAML anchors": Dimension(30000, lambda n: as_yaml(jobspec(system=each('"a@":&a@ 1,"b@":*a@ ', n, ",")))),
    "importing jobspecs": Dimension(5000, lambda n: each(jobspec(), n), IMPORT),
    "importing types": Dimension(5000, lambda n: jobspec(inside=each('{"type":"t@","count":1}', n, ",")), IMPORT),
    "importing sbatch lines": Dimension(20000, lambda n: script(each("#SBATCH --comment=a@", n)), IMPORT),
    "importing sbatch exports": Dimension(20000, lambda n: script("#SBATCH --export=" + each("A@=1", n, ",")), IMPORT),
    "importing flux lines": Dimension(20000, lambda n: script(each("# flux: -N1 --env=A@=1", n)), IMPORT),
    "importing a cluster": Dimension(50000, jgf, IMPORT),
    "JGF": Dimension(200000, jgf, LOAD),
    "Rv2": Dimension(200000, lambda n: rv2(rv2_grid("node", n, "core", 4)), LOAD),
    "Rv2 edges": Dimension(30000, lambda n: rv2(rv2_grid("node", n + 1, "core", 1)) +
                           each('{"type":"edge","labels":"x","from":"node[%]","to":"node[1]/core[1]"}', n), LOAD),
    "Rv1": Dimension(200000, lambda n: rv1(f"1-{n}", "0-3", f"n[1-{n}]"), LOAD),
    "Flux's configuration": Dimension(200000, lambda n: flux_config(f"n[1-{n}]", "0-3"), LOAD),
    "a cluster block with edges": Dimension(100000, linked_cluster, LOAD),
    "properties": Dimension(10000, lambda n: f'cluster c {{ hosts "n[1-{n}]"; node {n} {{ core }}\n' +
                            each('properties "p@" on "n%"', n) + " }", LOAD),
    "additions to hosts": Dimension(10000, lambda n: f'cluster c {{ hosts "n[1-{n}]"; node {n} {{ core }}\n' +
                                    each('on "n%" { gpu }', n) + " }", LOAD),
    "Rv2 types": Dimension(20000, lambda n: rv2("[" + each('{"type":"t@","ids":"0"}', n, ",") + "]"), LOAD, 1),
    "configured entries": Dimension(30000, lambda n: json.dumps({"resource": {"config": [
        {"hosts": f"n{i}", "cores": "0", "properties": [f"p{i}"]} for i in range(n)]}}), LOAD),
    "a descending hostlist": Dimension(100000, lambda n: flux_config(
        ",".join(f"n{2 * (n - i)}" for i in range(n)), "0"), LOAD),
    "links by label": Dimension(5000, lambda n: "use std.rabbit\n" + in_job(
        "rabbit as r@; node { via storage r@; slot { core } }")(n)),
    "reservations": Dimension(5000, lambda n: each('reservation r@ { start "2027-01-05T08:00Z"; duration 1h; node }\n'
                                                   "job a@ { within r@; duration 1h; run a }", n)),
    "a cycle of dependencies": Dimension(30000, lambda n: each("job a@ { after a%; run a }", n) +
                                         f"\njob a{n} {{ after a0; run a }}", CHECK, 1),
    "importing a sweep": Dimension(50000, lambda n: script("#SBATCH -a " + each("@0", n, ",")), IMPORT),
    "importing flux constraints": Dimension(20000, lambda n: script(each("# flux: -N1 --requires=a@", n)), IMPORT),
    **{f"writing {name}": Dimension(40000, linked_cluster, f"build input --to {name}")
       for name in ("rv2", "rv1", "jgf")},
    "scheduling a chain": Dimension(10000, lambda n: "cluster c { node { core; memory 1GiB } }\n" + chain(n),
                                    "schedule input"),
    **{f"jobs to {name}": Dimension(2000 if name in SYSTEMS else 10000, chain, command)
       for name, command in TARGETS.items()},
    **{f"slots to {name}": Dimension(3000, in_job("slot { core }"), TARGETS[name])
       for name in ("plan", "summary", "flux", "slurm")},
    **{f"files to {name}": Dimension(5000, in_job('file "a@" = "a"'), TARGETS[name]) for name in ("flux", "slurm")},
    **{f"env to {name}": Dimension(10000, wide_job, TARGETS[name]) for name in ("v1", *SYSTEMS)
       if name != "aws-batch"},
}
