"""Runs the jsl binary named by $JSL, and holds what it builds to the schema in docs/."""
import functools
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import pytest
from lsp_client import Client
from recorded import Program

ROOT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("JSL", ROOT / "build/jsl")).resolve())
SANITIZER_STATUS = 99
STATE = tempfile.TemporaryDirectory(prefix="jsl-state-")  # of records; pytest uses a folder's name again
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name != "NO_COLOR"},
    "PATH": f"{ROOT}/tests/e2e/no_slurm:{os.environ['PATH']}",
    "XDG_STATE_HOME": STATE.name,
    "FLUX_URI": "local:///nonexistent",  # so that a dry run never asks an instance of this machine's
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
    "UBSAN_OPTIONS": f"halt_on_error=1:exitcode={SANITIZER_STATUS}",
}


@functools.cache
def v2_validator():
    schema = json.loads((ROOT / "docs/jobspec-v2.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


@dataclass
class Result:
    status: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode()

    @property
    def objects(self):
        """Standard output as JSON lines."""
        return [json.loads(line) for line in self.stdout.splitlines()]


class Jsl:
    """Runs jsl in a scratch folder."""

    binary = BINARY
    environment = ENVIRONMENT

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, stdin="", status=0, **options):
        """Fails unless jsl exits with `status` (None allows 0, 1 and 2), so also on a sanitizer's report."""
        piped = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {**piped, "env": ENVIRONMENT, "cwd": self.folder, **options}
        data = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run([BINARY, *map(str, arguments)], input=data, timeout=60, check=False, **options)
        result = Result(done.returncode, done.stdout or b"", (done.stderr or b"").decode())
        assert result.status in ((0, 1, 2) if status is None else (status,)), result.err + repr(result.stdout[:2000])
        return result

    def write(self, name, content):
        """Puts text or bytes in the folder, and returns the path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    @staticmethod
    def validate(documents):
        """Holds each v2 document to the schema, and returns them all."""
        for document in documents:
            if document["version"] == 2:
                v2_validator().validate(document)
        return documents

    def build(self, source, *flags):
        """The documents that `source` compiles to."""
        return self.validate(self("build", *flags, "-", stdin=source).objects)

    def check(self, source, *flags):
        """The diagnostics of `source`, whose severities must agree with the exit status."""
        result = self("check", "--json", *flags, "-", stdin=source, status=None)
        assert result.status == any(found["severity"] == "error" for found in result.objects), result.err
        return result.objects


@pytest.fixture
def jsl(tmp_path):
    return Jsl(tmp_path)


@pytest.fixture
def start_lsp(tmp_path):
    """Starts servers that are not yet initialized, in the folder of `jsl`. Each must end cleanly."""
    clients = []

    def start():
        clients.append(Client(BINARY, tmp_path, ENVIRONMENT))
        return clients[-1]
    yield start
    for client in clients:
        client.stop()


@pytest.fixture
def lsp(start_lsp):
    return start_lsp().initialize()


@pytest.fixture
def program(jsl):
    made = Program(jsl)
    yield made
    made.stop()
