"""The packaged VS Code extension."""
import json
import zipfile

import pytest
from conftest import BINARY, HERE, ROOT, run


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vsix")
    with zipfile.ZipFile(ROOT / "build/jsl.vsix") as package:
        package.extractall(folder)
    return folder / "extension"


@pytest.fixture
def manifest(extension):
    return json.loads((extension / "package.json").read_text())


@pytest.fixture
def use(extension, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/jsl").symlink_to(BINARY)
    return lambda trust, path: json.loads(run("node", HERE / "extension_host.js", extension, tmp_path, trust, path))


def test_the_package_holds_what_it_names_and_no_tools(extension, manifest):
    [language], [grammar] = manifest["contributes"]["languages"], manifest["contributes"]["grammars"]
    assert json.loads((extension / language["configuration"]).read_text())["comments"] == {"lineComment": "#"}
    assert json.loads((extension / grammar["path"]).read_text())["scopeName"] == grammar["scopeName"]
    assert (extension / "node_modules/vscode-languageclient/License.txt").exists()
    assert not {"typescript", "@types", "@vscode"} & {path.name for path in (extension / "node_modules").iterdir()}
    assert run(BINARY, "--version") == f"jsl {manifest['version']}\n"


def test_the_preview_follows_edits_and_settings(use, manifest):
    seen = use("trusted", "bin/jsl")
    assert seen["errors"] == []
    assert {command["command"] for command in manifest["contributes"]["commands"]} <= set(seen["commands"])
    assert seen["language"] == "json"
    documents = [json.loads(seen[step]) for step in ("first", "edited", "configured")]
    assert [(found["version"], found["tasks"][0]["command"], found["resources"][0]["with"][0]["count"])
            for found in documents] == [(1, ["old"], 3), (1, ["new"], 3), (1, ["new"], 5)]
    assert seen["broken"].startswith("No output for v1: ")


def test_an_untrusted_folder_supplies_no_program(use, manifest):
    assert manifest["capabilities"]["untrustedWorkspaces"]["restrictedConfigurations"] == ["jsl.path"]
    [error] = use("untrusted", "bin/jsl")["errors"]
    assert "needs a trusted workspace folder" in error


def test_a_missing_program_names_the_setting(use):
    assert "Check the setting jsl.path" in use("trusted", "bin/missing")["errors"][-1]
