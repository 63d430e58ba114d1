"""The examples that read sheets, and cells and file names that a shell would misread, on every system."""
import csv
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import software
from every_system import PRESENT, SYSTEMS

NAMES = [name for name in PRESENT if name != "pods"]  # tests/e2e/test_awkward_text.py has those
EXAMPLES = software.ROOT / "docs/examples"
AWKWARD = ["it's \"so\"", "$(touch wrong)`touch wrong`", "two\n#SBATCH --time=0\nlines", "-n", "a  *  b;c", "%j\\"]
ECHO = r"""let rows = table("awkward.csv")
job cell for s in rows { env V = s.text; run sh -c 'printf "%s|%s|%s" $# "$1" "$V" > cell-$0' \(s.n) \(s.text) }
job quoted for s in rows { setup "export V=\(quote(s.text))"; run sh -c 'printf %s "$V" > quoted-$0' \(s.n) }
job path for f in glob("in/*") { run sh -c 'printf %s "$0" > path-$(cat "$0")' \(f) }
batch held { job cell for s in rows { run sh -c 'printf %s "$1" > held-$0' \(s.n) \(s.text) } }
"""


def run_on(name, root, image):
    for example in "samples", "parameters":
        shutil.copytree(EXAMPLES, root / example)
        shutil.copy(EXAMPLES / f"{example}.jsl", root / example / "program.jsl")
    # A stock Flux cannot be asked for memory.
    (root / "samples/flags").write_text("--lossy=memory" if name == "flux" else "")
    (root / "parameters/flags").write_text(f"-D image={image} -D charliecloud=true")
    (root / "awkward/in").mkdir(parents=True)
    (root / "awkward/program.jsl").write_text(ECHO)
    with open(root / "awkward/awkward.csv", "w", newline="") as sheet:
        csv.writer(sheet).writerows([("n", "text"), *enumerate(AWKWARD)])
    for number, text in enumerate(AWKWARD):
        (root / "awkward/in" / text).write_text(str(number))
    bundles = {case: SimpleNamespace(folder=root / case, status=None) for case in ("samples", "parameters", "awkward")}
    SYSTEMS[name].run(bundles.values(), root, 300)
    return bundles


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    image = software.charliecloud_image(tmp_path_factory.mktemp("sheets") / "image")
    (image / "etc/debian_version").write_text("of the image\n")
    with ThreadPoolExecutor() as pool:
        yield {name: pool.submit(run_on, name, tmp_path_factory.mktemp(name), image) for name in NAMES}


@pytest.fixture(params=NAMES)
def folder_of(request, results):
    def succeeded(case):
        bundle = results[request.param].result()[case]
        assert bundle.status == 0, (bundle.folder / "log").read_text()
        return bundle.folder
    return succeeded


def test_the_pipeline_over_a_sample_sheet(folder_of):
    folder = folder_of("samples")
    assert (folder / "tumours.sorted").read_text().split() == ["ACGT", "CCGG", "GATTACA"]
    assert (folder / "blood.sorted").read_text() == "TTAA\n"


def test_the_table_of_parameters_in_a_container(folder_of):
    folder = folder_of("parameters")
    for model, rate, cores in ("small", "0.1", 1), ("small", "0.01", 1), ("large", "0.01", 2):
        said = (folder / f"{model}-{rate}.out").read_text()
        assert said.endswith(f"{model} at {rate} on {cores} cores, in Debian of the image\n")


def test_a_cell_or_a_file_name_stays_one_word(folder_of):
    folder = folder_of("awkward")
    for number, text in enumerate(AWKWARD):
        said = [(folder / f"{job}-{number}").read_text() for job in ("cell", "quoted", "path", "held")]
        assert said == [f"1|{text}|{text}", text, f"in/{text}", text]
    assert not (folder / "wrong").exists()
