"""What can be checked without a download. tests/appliance builds and installs the real thing."""

import subprocess
import sys
from pathlib import Path

import pytest

from roomgaze.core.errors import InputError
from roomgaze_tools.package.libraries import check_locked
from roomgaze_tools.package.licences import licences
from roomgaze_tools.package.programs import run

CHECKOUT = Path(__file__).parents[3]


def add_library(folder, name, version, files):
    """As an installer leaves it. In `files`, INFO stands for its dist-info folder."""
    info = f"{name}-{version}.dist-info"
    files = {path.replace("INFO", info): text for path, text in files.items()}
    files[f"{info}/METADATA"] = f"Name: {name}\nVersion: {version}\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in files)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--arch", "armhf"], "Give arm64 or amd64"),
        (["--debian", "11"], "Give 12 or 13"),
        ([], "Name a checkout of roomgaze with --source"),
        (["--source", CHECKOUT, "--out", "/dev/null/dist"], "Give --out a folder"),
    ],
)
def test_bad_input_gets_one_line(arguments, words, tmp_path):
    command = [Path(sys.executable).with_name("roomgaze-tools"), "package", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("INFO"))
    assert result.returncode == 1
    assert words in line


def test_a_missing_or_failing_program_is_named_with_the_cure():
    with pytest.raises(InputError, match=r"^no-such-program: not installed\. Get it\.$"):
        run("no-such-program", cure="Get it.")
    with pytest.raises(InputError, match=r"^sh: no space left\. Make room\.$"):
        run("sh", "-c", "printf 'no space\nleft.\n' >&2; exit 1", cure="Make room.")


def test_every_licence_is_passed_on_once_and_the_hubs_comes_first(tmp_path):
    add_library(tmp_path, "roomgaze", "1.0", {"INFO/licenses/LICENSE": "ours"})
    add_library(
        tmp_path,
        "lens",
        "2.0",
        {
            "INFO/licenses/terms.txt": "theirs",
            "lens/LICENSE.txt": "theirs",
            "lens/LICENSE-3RD-PARTY.txt": "a codec's",
            "lens/license.py": "code",
        },
    )
    lines = [line for line in licences(tmp_path).splitlines() if line]
    assert lines == ["==== roomgaze 1.0 ====", "ours", "==== lens 2.0 ====", "theirs", "a codec's"]


def test_a_library_with_no_licence_is_not_shipped(tmp_path):
    add_library(tmp_path, "lens", "2.0", {"lens.py": ""})
    with pytest.raises(InputError, match=r"lens 2\.0: its wheel has no licence"):
        licences(tmp_path)


def test_a_library_that_the_lock_file_lacks_is_not_shipped(tmp_path):
    lock = tmp_path / "requirements.lock"
    lock.write_text("# made by a script\nfish-eye==2.0 ; sys_platform == 'linux'\n")
    add_library(tmp_path, "Fish_Eye", "2.0", {})
    check_locked(tmp_path, lock)
    add_library(tmp_path, "newcomer", "1.0", {})
    with pytest.raises(InputError, match="does not pin newcomer"):
        check_locked(tmp_path, lock)
