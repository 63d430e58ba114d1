"""Types each example one character at a time. `make test SANITIZE=1` does so under ASan and UBSan."""
import shutil
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "docs/examples"
AT_EACH_KEY = ["completion", "hover", "signatureHelp"]
AT_EACH_WORD = ["definition", "documentHighlight"]
AT_EACH_LINE = ["documentSymbol", "foldingRange", "semanticTokens/full", "formatting"]


def ranges_in(value):
    if isinstance(value, dict) and {"start", "end"} == set(value):
        yield value
    elif isinstance(value, (dict, list)) and not (isinstance(value, dict) and {"uri", "targetUri"} & set(value)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from ranges_in(member)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.jsl")), ids=lambda path: path.name)
def test_typing(jsl, lsp, path):
    shutil.copytree(FOLDER, jsl.folder, dirs_exist_ok=True)
    name, text, answered = path.name, path.read_text(), set()
    lsp.open("", name)
    for typed, character in enumerate(text, 1):
        lsp.change(typed - 1, typed - 1, character, name)
        answers = {method: lsp.ask(method, typed, name) for method in AT_EACH_KEY}
        if not character.isalnum():
            answers |= {method: lsp.ask(method, max(typed - 2, 0), name) for method in AT_EACH_WORD}
        if character == "\n":
            everything = {"start": lsp.position(text, 0), "end": lsp.position(text, typed)}
            answers |= {method: lsp.ask(method, name=name) for method in AT_EACH_LINE}
            answers |= {method: lsp.ask(method, name=name, range=everything, context={"diagnostics": []})
                        for method in ("inlayHint", "codeAction")}
            answers["diagnostics"] = lsp.diagnostics(name)
        answered |= {method for method, answer in answers.items() if answer}
        ends = {(end["line"], end["character"]) for span in ranges_in(list(answers.values())) for end in span.values()}
        for line, column in ends:
            lsp.offset(text[:typed], {"line": line, "character": column})
    assert {"completion", "hover", "diagnostics", "documentSymbol"} <= answered
    assert lsp.diagnostics(name, until=lambda found: not found) == []
