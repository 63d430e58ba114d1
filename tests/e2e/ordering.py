"""Programs whose jobs leave a file if they ran, and the files that every system must leave."""

CONDITIONS = {"ok": "", "any": "any", "failed": "failed", "started": "started"}
# What is waited for, and the conditions that it meets. Each sweep has two jobs.
AWAITED = {
    "good": ("{ run true }", {"ok", "any", "started"}),
    "bad": ("{ run false }", {"any", "failed", "started"}),
    "skipped": ("{ after bad; run true }", {"any"}),
    "goods": ("for i in 1..2 { run true }", {"ok", "any", "started"}),
    "bads": ("for i in 1..2 { run false }", {"any", "failed", "started"}),
    "mixed": (r"for i in 1..2 { run test \(i) = 1 }", {"any", "started"}),
    "halved": ("for i in 1..2 { after mixed(i); run false }", {"any"}),
}
TABLE = "".join(f"job {name} {body}\n" for name, (body, _) in AWAITED.items()) + "".join(
    f"job {word}_{name} {{ after {condition} {name}; run touch ran-{word}-{name} }}\n"
    for name in AWAITED for word, condition in CONDITIONS.items())
TABLE_RAN = {f"{word}-{name}" for name, (_, words) in AWAITED.items() for word in words}


def ran(folder):
    return {path.name.removeprefix("ran-") for path in folder.glob("ran-*")}
