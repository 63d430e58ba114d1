"""Finds the tools that `make test-editors` installs, and runs Neovim set up as the manual says."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
EDITORS = ROOT / "grammar/editors"
BINARY = Path(os.environ.get("JSL", ROOT / "build/jsl")).resolve()
NODE_MODULES = ROOT / "build/editors/node_modules"
PROGRAMS = sorted([*ROOT.glob("docs/examples/**/*.jsl"), *ROOT.glob("stdlib/**/*.jsl")])


def run(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=50, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def neovim_set_up():
    manual = (ROOT / "docs/guide/editors.md").read_text(encoding="utf-8")
    return re.search(r"^```lua\n(.*?)^```", manual, re.M | re.S)[1].replace("/path/to/jsl", str(ROOT))


@pytest.fixture
def neovim(tmp_path):
    """Calls the function that a Lua file here returns, in a scratch folder, and gives its result."""
    def call(script, *arguments):
        (tmp_path / "init.lua").write_text(neovim_set_up())
        (tmp_path / "call.json").write_text(json.dumps({"script": str(HERE / script), "arguments": arguments}))
        homes = {f"XDG_{kind}_HOME": str(tmp_path / "home") for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
        run(os.environ.get("NEOVIM", "nvim"), "--headless", "-n", "-i", "NONE", "-u", "init.lua",
            "-S", HERE / "call.lua", cwd=tmp_path,
            env={**os.environ, **homes, "PATH": f"{BINARY.parent}:{os.environ['PATH']}"})
        return json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))
    return call
