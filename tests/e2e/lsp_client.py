"""An editor, as far as `jsl lsp` can tell. It holds the server to the framing of the protocol."""
import json
import os
import re
import select
import subprocess
import tempfile

CAPABLE = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "completion": {"completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    },
}
LINE_END = re.compile(r"\r\n|\r|\n")


class LspError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code, self.message = error["code"], error["message"]


def frame(message):
    body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Client:
    """Documents go by their names in `folder`. Offsets are indices into their text as Python has it."""

    def __init__(self, binary, folder, environment):
        self.folder, self.texts, self.versions, self.shown = folder, {}, {}, {}
        self.notices, self.unread, self.requests, self.encoding = [], b"", 0, "utf-16"
        self.errors = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            [binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors, bufsize=0, cwd=folder,
            env={**environment, "XDG_CACHE_HOME": str(folder / ".cache")})

    # ---- Messages ----

    def write(self, data):
        data = memoryview(data)
        while data:
            assert select.select([], [self.process.stdin], [], 120)[1], "the server does not read"
            data = data[self.process.stdin.write(data[:select.PIPE_BUF]):]

    def standard_error(self):
        self.errors.seek(0)
        return self.errors.read().decode(errors="replace")

    def read(self):
        while True:
            header = re.match(rb"Content-Length: (\d+)\r\n\r\n", self.unread)
            assert header or len(self.unread) < 32, self.unread[:200]
            end = header.end() + int(header[1]) if header else 0
            if header and len(self.unread) >= end:
                message, self.unread = json.loads(self.unread[header.end():end].decode()), self.unread[end:]
                break
            assert select.select([self.process.stdout], [], [], 120)[0], "the server hangs"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, f"the server ended: {self.standard_error()}"
            self.unread += more
        assert message["jsonrpc"] == "2.0"
        if message.get("method") == "textDocument/publishDiagnostics":
            self.shown[message["params"]["uri"]] = message["params"]
        elif "method" in message:
            self.notices.append(message)
        return message

    def notify(self, method, params=None):
        self.write(frame({"method": method, "params": params}))

    def send(self, method, params=None):
        self.requests += 1
        self.write(frame({"id": self.requests, "method": method, "params": params}))
        return self.requests

    def answer(self, number):
        while "method" in (message := self.read()) or message["id"] != number:
            pass
        if "error" in message:
            raise LspError(message["error"])
        return message["result"]

    def request(self, method, params=None):
        return self.answer(self.send(method, params))

    def initialize(self, encoding="utf-16", options=None, capabilities=None):
        offered = {**(CAPABLE if capabilities is None else capabilities), "general": {"positionEncodings": [encoding]}}
        self.capabilities = self.request("initialize", {
            "rootUri": self.folder.as_uri(), "capabilities": offered, "initializationOptions": options})["capabilities"]
        self.encoding = self.capabilities["positionEncoding"]
        self.notify("initialized", {})
        return self

    def stop(self):
        """Fails on a sanitizer's report, and on a stray byte of output."""
        if self.process.poll() is None:
            self.send("shutdown")
            rest, _ = self.process.communicate(frame({"method": "exit"}), timeout=120)
            assert (self.process.returncode, self.standard_error()) == (0, "")
            assert (self.unread + rest).endswith(b'"jsonrpc":"2.0"}')

    # ---- Places ----

    def uri(self, name):
        return name if name.startswith("untitled:") else (self.folder / name).as_uri()

    def units(self, text):
        return len(text.encode()) if self.encoding == "utf-8" else len(text.encode("utf-16-le")) // 2

    def position(self, text, offset):
        lines = LINE_END.split(text[:offset])
        return {"line": len(lines) - 1, "character": self.units(lines[-1])}

    def offset(self, text, position):
        """Fails unless the position is between two characters of one line."""
        start = [0, *(end.end() for end in LINE_END.finditer(text))][position["line"]]
        codec, size = ("utf-8", 1) if self.encoding == "utf-8" else ("utf-16-le", 2)
        before = LINE_END.split(text[start:], 1)[0].encode(codec)[:position["character"] * size]
        assert len(before) == position["character"] * size, position
        return start + len(before.decode(codec))

    def text_in(self, text, span):
        return text[self.offset(text, span["start"]):self.offset(text, span["end"])]

    def edited(self, text, edits):
        """The text with the protocol's edits applied. They must not overlap."""
        places = sorted((self.offset(text, edit["range"]["start"]), number, self.offset(text, edit["range"]["end"]))
                        for number, edit in enumerate(edits))
        pieces, done = [], 0
        for start, number, end in places:
            assert done <= start <= end
            pieces += [text[done:start], edits[number]["newText"]]
            done = end
        return "".join(pieces) + text[done:]

    # ---- Documents ----

    def open(self, text, name="job.jsl"):
        self.texts[name], self.versions[name] = text, self.versions.get(name, 0) + 1
        self.notify("textDocument/didOpen", {"textDocument": {
            "uri": self.uri(name), "languageId": "jsl", "version": self.versions[name], "text": text}})

    def change(self, start, end, new, name="job.jsl"):
        text = self.texts[name]
        self.texts[name], self.versions[name] = text[:start] + new + text[end:], self.versions[name] + 1
        self.notify("textDocument/didChange", {
            "textDocument": {"uri": self.uri(name), "version": self.versions[name]},
            "contentChanges": [{"range": {"start": self.position(text, start), "end": self.position(text, end)},
                                "text": new}]})

    def close(self, name="job.jsl"):
        del self.texts[name]
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})

    def ask(self, method, offset=None, name="job.jsl", **more):
        """`textDocument/METHOD`, at the offset if there is one."""
        place = {} if offset is None else {"position": self.position(self.texts[name], offset)}
        return self.request(f"textDocument/{method}", {"textDocument": {"uri": self.uri(name)}, **place, **more})

    def ask_at_mark(self, method, marked, name="job.jsl", **more):
        """Opens the text less its `‸`, and asks at that place."""
        self.open(marked.replace("‸", ""), name)
        return self.ask(method, marked.index("‸"), name, **more)

    def diagnostics(self, name="job.jsl", until=lambda found: True):
        """Waits for those of the current text, and for them to be as `until` wants."""
        version = self.versions[name] if name in self.texts else None
        while not ((shown := self.shown.get(self.uri(name))) and shown.get("version") == version
                   and until(shown["diagnostics"])):
            self.read()
        return shown["diagnostics"]
