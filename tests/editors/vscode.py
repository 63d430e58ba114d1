"""Runs a real VS Code (code-server) on loopback, and uses it in Chromium with the keyboard and the mouse."""
import contextlib
import json
import os
import re
import secrets
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

from conftest import BINARY, ROOT
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

PATIENCE_SECONDS = 300
SETTINGS = {
    "telemetry.telemetryLevel": "off", "update.mode": "none", "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True, "json.schemaDownload.enable": False, "chat.disableAIFeatures": True,
    "workbench.enableExperiments": False, "workbench.startupEditor": "none", "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden", "security.workspace.trust.startupPrompt": "never",
    "files.autoSave": "off", "git.enabled": False, "editor.minimap.enabled": False, "editor.cursorBlinking": "solid",
    "remote.autoForwardPorts": False,
    "editor.wordBasedSuggestions": "off",  # so that whatever is offered comes from jsl
}


def until(look, wanted=bool):
    """Looks until what it sees is wanted, and gives that."""
    start, seen = time.monotonic(), None
    while (waited := time.monotonic() - start) < PATIENCE_SECONDS:
        if wanted(seen := look()):
            return seen
        time.sleep(min(0.05 + waited / 8, 1))  # looking takes time from what is awaited
    raise TimeoutError(f"gave up waiting, and last saw {seen!r}")


class Server:
    """Keeps everything under `home`, and has build/jsl.vsix installed."""

    def __init__(self, home):
        program = Path(shutil.which(os.environ.get("CODE_SERVER", "code-server")))
        self.home, self.password = home, secrets.token_hex()
        self.command = [program, "--user-data-dir", home / "data", "--extensions-dir", home / "extensions",
                        "--disable-telemetry", "--disable-update-check"]
        # conda's launcher runs the first `node` on PATH, which must be the one beside it.
        self.environment = {"HOME": str(home), "PATH": f"{program.parent}:{os.environ['PATH']}", "SHELL": "/bin/sh",
                            "TMPDIR": str(home), "EXTENSIONS_GALLERY": "{}", "PASSWORD": self.password}
        # Extensions get the PATH of a login shell.
        (home / ".profile").write_text(f"PATH={shlex.quote(str(BINARY.parent))}:$PATH\n")
        subprocess.run([*self.command, "--install-extension", ROOT / "build/jsl.vsix"], env=self.environment,
                       stdin=subprocess.DEVNULL, check=True, timeout=PATIENCE_SECONDS)
        for whose in "User", "Machine":
            (home / "data" / whose).mkdir(exist_ok=True)
        self.configure()
        (home / "data/User/settings.json").write_text(json.dumps(SETTINGS))

    def configure(self, **settings):
        """The user's settings on the remote machine, which is where jsl runs."""
        draft = self.home / "draft.json"
        draft.write_text(json.dumps({f"jsl.{name}": value for name, value in settings.items()}))
        draft.replace(self.home / "data/Machine/settings.json")

    @contextlib.contextmanager
    def running(self):
        log = self.home / "log"
        with log.open("w") as output:
            process = subprocess.Popen([*self.command, "--bind-addr", "127.0.0.1:0", "--disable-proxy"],
                                       env=self.environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                       start_new_session=True)
        try:
            said = until(log.read_text, lambda text: "server listening on http" in text or process.poll() is not None)
            assert process.returncode is None, said
            self.address = re.search(r"http://127\.0\.0\.1:\d+", said)[0]
            yield self
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def log_in(self, driver):
        driver.get(f"{self.address}/login?to=/healthz")
        driver.find_element(By.NAME, "password").send_keys(self.password, Keys.ENTER)
        until(lambda: driver.get_cookie("code-server-session"))


class Window:
    def __init__(self, driver, server, folder):
        self.driver, self.folder = driver, folder
        driver.get(f"{server.address}/?folder={folder}")
        until(lambda: self.texts(".statusbar-item"))

    def texts(self, selector):
        """Of those that show, from the top down: a list or an editor reuses its rows in any order."""
        return self.driver.execute_script("""
            const top = (element) => element.getBoundingClientRect().top;
            return [...document.querySelectorAll(arguments[0])]
                .filter((element) => element.checkVisibility({ visibilityProperty: true }))
                .sort((a, b) => top(a) - top(b))
                .map((element) => element.textContent.replaceAll("\u00a0", " "))""", selector)

    def shows(self, selector, text):
        return until(lambda: self.texts(selector), lambda texts: any(text in each for each in texts))

    def lists(self, selector, texts):
        until(lambda: self.texts(selector), texts.__eq__)

    def press(self, *keys):
        """The last, with the others held."""
        chain = ActionChains(self.driver)
        for key in keys[:-1]:
            chain.key_down(key)
        chain.send_keys(keys[-1])
        for key in keys[:-1]:
            chain.key_up(key)
        chain.perform()

    def type(self, *text):
        ActionChains(self.driver).send_keys(*text).perform()

    def insert(self, text):
        self.driver.execute_cdp_cmd("Input.insertText", {"text": text})

    def ask(self, text):
        self.press(Keys.CONTROL, "p")
        until(lambda: self.texts(".quick-input-box input:focus"))
        self.insert(text)

    def choose(self, label):
        self.lists(".quick-input-list .focused .label-name", [label])
        self.type(Keys.ENTER)

    def command(self, title):
        self.ask(f">{title}")
        self.choose(title)

    def has_focus(self, part_of_uri):
        until(lambda: self.texts(f".monaco-editor.focused[data-uri*='{part_of_uri}']"))

    def open(self, name, marked):
        """Writes a file, and opens it with the cursor where `|` stands."""
        before, _, after = marked.partition("|")
        (self.folder / name).write_text(before + after)
        lines = before.split("\n")
        self.ask(f"{self.folder / name}:{len(lines)}:{len(lines[-1]) + 1}")
        self.choose(name)
        self.has_focus(f"/{name}")
        self.shows(".statusbar-item", f"Ln {len(lines)}, Col {len(lines[-1]) + 1}")

    def saves(self, name, text):
        """Waits until the active editor holds this. Its lines on the screen have hints in them."""
        def save():
            self.press(Keys.CONTROL, "s")
            return (self.folder / name).read_text()
        until(save, text.__eq__)

    def counts_errors(self, count):
        until(lambda: self.texts("[id='status.problems']"), lambda texts: "".join(texts).split()[:1] == [str(count)])

    def colour(self, word, line):
        return self.driver.execute_script("""
            const [word, line] = arguments, top = (element) => element.getBoundingClientRect().top;
            const lines = [...document.querySelectorAll(".editor-instance .view-line")].sort((a, b) => top(a) - top(b));
            const token = [...lines[line - 1].querySelectorAll("span span")].find((s) => s.textContent.trim() === word);
            return token && getComputedStyle(token).color""", word, line)

    def preview(self, target):
        """Opens it, and gives the selector of its lines."""
        self.command("jsl: Preview compiled output")
        until(lambda: self.texts(".quick-input-box input[placeholder^='Compile for']:focus"))
        self.insert(target)
        self.choose(target)
        editor = f".monaco-editor[data-uri^='jsl-preview:'][data-uri*='{target}']"
        until(lambda: self.texts(editor))
        return f"{editor} .view-line"

    def close_all(self):
        self.type(Keys.ESCAPE, Keys.ESCAPE)
        if self.texts(".tab.dirty"):
            self.command("File: Save All Files")
            until(lambda: not self.texts(".tab.dirty"))
        self.command("View: Close All Editor Groups")
        until(lambda: not self.texts(".tab"))
