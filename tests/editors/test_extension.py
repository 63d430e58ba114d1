"""The packaged VS Code extension."""
import json
import zipfile

import pytest
from conftest import BINARY, ROOT, run


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vsix")
    with zipfile.ZipFile(ROOT / "build/jsl.vsix") as package:
        package.extractall(folder)
    return folder / "extension"


@pytest.fixture
def manifest(extension):
    return json.loads((extension / "package.json").read_text())


def test_the_package_holds_what_it_names_and_no_tools(extension, manifest):
    [language], [grammar] = manifest["contributes"]["languages"], manifest["contributes"]["grammars"]
    assert json.loads((extension / language["configuration"]).read_text())["comments"] == {"lineComment": "#"}
    assert json.loads((extension / grammar["path"]).read_text())["scopeName"] == grammar["scopeName"]
    assert (extension / "node_modules/vscode-languageclient/License.txt").exists()
    assert not {"typescript", "@types", "@vscode"} & {path.name for path in (extension / "node_modules").iterdir()}
    assert run(BINARY, "--version") == f"jsl {manifest['version']}\n"
