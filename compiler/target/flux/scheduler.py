"""The driver's part where jsl is the scheduler: the shell plugin, a batch's own scheduler, and reservations."""
import contextlib
import datetime
import errno
import glob
import hashlib
import math
import os
import shutil
import stat
import tempfile
from typing import Any, List, Optional

import flux

import flux_checks
import flux_launch
from flux_driver import say
from flux_launch import Object, Trouble

PLUGIN_FILES = ("flux_plugin.lua", "flux_places.py")
NEST = "jsl-nest"


def ask(handle: flux.Flux, seconds: float, topic: str, request: Object) -> Any:
    return flux_checks.within(seconds, lambda: handle.rpc(f"sched.jsl-{topic}", request, nodeid=0).get())


def find(handle: flux.Flux, seconds: float) -> Optional[Object]:
    """What the scheduler says of itself, or None if it is not jsl's."""
    try:
        return ask(handle, seconds, "info", {})
    except OSError as error:
        if error.errno in flux_checks.NO_ANSWER:
            raise
        return None


def put_file(path: str, contents: bytes) -> None:
    """Whole or not at all. One that is right already stays, as other nodes may be reading it."""
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
        if file.read() == contents:
            return
    with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as folder:
        draft = os.path.join(folder, "draft")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as new:
            new.write(contents)
        os.replace(draft, path)


class Outfitter:
    """Gives jobspecs what they need of jsl on the nodes."""

    def __init__(self, scheduler: Optional[Object]) -> None:
        self.scheduler = scheduler
        self.program = os.environ.pop("JSL_PROGRAM", None)
        self.plugin: Optional[str] = None  # its folder, once a job needs it
        os.environ.pop("JSL_ALLOCATION", None)  # of the job that this runs in

    def plugin_folder(self) -> str:
        """Flux reads the plugin before it unpacks a job's files. The name keeps users and versions apart."""
        if not self.plugin:
            digest = hashlib.sha256(b"".join(map(flux_launch.contents_of, PLUGIN_FILES))).hexdigest()[:16]
            shared = os.environ.get("JSL_SHARED") or os.path.expanduser("~/.cache/jsl")
            self.plugin = os.path.join(os.path.abspath(shared), f"flux-{os.getuid()}-{digest}")
        return self.plugin

    def install_plugin(self) -> None:
        if not self.plugin:
            return
        try:
            os.makedirs(self.plugin, mode=0o700, exist_ok=True)
            found = os.lstat(self.plugin)
            if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():  # the jobs would run what it holds
                raise OSError(errno.EPERM, "it is a link, or another user's")
            for name in PLUGIN_FILES:
                put_file(os.path.join(self.plugin, name), flux_launch.contents_of(name))
        except OSError as error:
            raise Trouble(f"cannot put the shell plugin in {self.plugin}: {error.strerror}; "
                          "set JSL_SHARED to a folder that the nodes share") from error

    def add_plugin(self, system: Object, role: str) -> None:
        options = system.setdefault("shell", {}).setdefault("options", {})
        plugin, places = (os.path.join(self.plugin_folder(), name) for name in PLUGIN_FILES)
        options["jsl"] = {"role": role, "flux": flux_launch.flux_program(), "places": places}
        if "userrc" in options:
            options["jsl"]["userrc"] = options["userrc"]
        options["userrc"] = glob.escape(plugin)

    def jsl_program(self) -> str:
        found = shutil.which(self.program or "jsl") or (not self.program and (self.scheduler or {}).get("program"))
        if not found:
            raise Trouble(f"the jobs of a batch need jsl's scheduler, but `{self.program or 'jsl'}` is no program "
                          "here; set JSL_PROGRAM to the path of a jsl that the nodes have")
        return os.path.abspath(found)

    def add_nest(self, jobspec: Object, is_envelope: bool, needs_scheduler: bool) -> None:
        """For a batch that holds jobs, whose command ends with its driver and that one's argument."""
        words = ["--envelope"] * is_envelope + (["--scheduler", self.jsl_program()] if needs_scheduler else [])
        if words:
            jobspec["attributes"]["system"]["files"][NEST] = flux_launch.copy_of("flux_nest.py", 0o700)
            jobspec["tasks"][0]["command"][-2:-2] = ["{{tmpdir}}/" + NEST, *words, "--"]


def timestamp(seconds: float) -> str:
    """Rounded up, as `jsl schedule` shows it."""
    return datetime.datetime.fromtimestamp(math.ceil(seconds), datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Reservations:
    """Those of the program, as `sched.jsl-reserve` takes them."""

    def __init__(self, wanted: List[Object]) -> None:
        self.wanted = wanted
        self.made: List[Object] = []  # the scheduler's answers

    def try_each(self, handle: flux.Flux, seconds: float) -> Object:
        """By name, what the scheduler would answer: its window and hosts, or a "refusal"."""
        answers = {}
        for each in self.wanted:
            try:
                answers[each["name"]] = ask(handle, seconds, "reserve", {**each, "dry_run": True})
            except OSError as error:
                if error.errno in flux_checks.NO_ANSWER:
                    raise
                answers[each["name"]] = {"refusal": refusal_in(error)}
        return answers

    def make(self, handle: flux.Flux, seconds: float) -> None:
        for each in self.wanted:
            try:
                self.made.append(ask(handle, seconds, "reserve", each))
            except OSError as error:
                raise Trouble(f"Flux refused the reservation {each['name']}: {refusal_in(error)}") from error

    def lines(self) -> List[Object]:
        return [{"reservation": each["name"], "start": timestamp(each["start"]), "end": timestamp(each["end"]),
                 "hosts": each["hosts"]} for each in self.made]

    def take_back(self, handle: flux.Flux, seconds: float) -> None:
        """One that was there before stays."""
        for name in reversed([each["name"] for each in self.made if not each["existed"]]):
            try:
                ask(handle, seconds, "unreserve", {"name": name})
                say(f"took back the reservation {name}")
            except OSError as error:
                say(f"cannot take back the reservation {name}: {error.strerror or error}")


def refusal_in(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return "only the instance's owner may make a reservation"
    return error.strerror or str(error)
