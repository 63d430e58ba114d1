"""Text that a system, or a tool on the way to it, would read as something else."""
import shlex

import pytest

from pods import manifests, run_job

RESERVATION = 'reservation r {{ start "2099-01-01T00:00:00Z"; duration 1h; node 2; {} }}'


def errors(jsl, target, source):
    return [each["message"] for each in jsl.check(source, "--to", target) if each["severity"] == "error"]


@pytest.mark.parametrize("setting, words", [
    ('users "-bob"', "starts with `-`"),
    ('groups "+staff"', "starts with `-`"),
    ('bank "-physics"', "starts with `-`"),
    ('option slurm "--qos=long"', "one setting of scontrol"),
])
def test_what_scontrol_would_misread(jsl, setting, words):
    [message] = errors(jsl, "slurm", RESERVATION.format(setting))
    assert words in message


def test_a_reservations_option_is_one_argument_of_scontrol(jsl):
    source = RESERVATION.format("option slurm 'Comment=a $(b)'")
    shown = jsl("submit", "--to", "slurm", "--dry-run", "-", stdin=source).out
    assert shlex.split(shown)[-1] == "Comment=a $(b)"


@pytest.mark.parametrize("target", ["kubernetes", "minicluster", "aws-batch", "google-batch"])
@pytest.mark.parametrize("image", ["--privileged", "debian sh"])
def test_an_image_is_one_word_and_no_flag(jsl, target, image):
    found = errors(jsl, target, f'job a {{ container "{image}"; run true }}')
    assert "an image's name has no blanks, and does not start with `-`" in found


def test_a_program_called_dash_does_not_run_its_argument(jsl):
    source = 'job a { container "debian"; run "-" /bin/sh -c ": >ran" }'
    [objects] = manifests(jsl("build", "--to", "kubernetes", "-", stdin=source).out)
    assert run_job(objects, jsl.folder / "pods", jsl.folder) == [127]
    assert not (jsl.folder / "ran").exists()


def test_flux_is_given_the_path_of_stdin_filled_in(jsl):
    source = 'job a { stdin "{{name}}/{{name}}.txt"; run cat }'
    assert '"path": "a/a.txt"' in jsl("build", "--to", "flux", "-", stdin=source).out
    assert errors(jsl, "flux", 'job a { stdin "{{id}}"; run cat }') == ["on Flux, `stdin` cannot hold `{{id}}`"]


def test_a_tab_hides_no_option_of_sbatch(jsl):
    [message] = errors(jsl, "slurm", r'job a { option slurm "--qos=long\t--array\t1-9"; run true }')
    assert "`--array`" in message
