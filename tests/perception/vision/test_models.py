import hashlib
import json
import shutil

import pytest

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import Manifest, Models


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(bundled.MODELS, tmp_path / "models")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def replace_pose(folder, content):
    """With a hash to match, as if it had been converted that way."""
    (folder / "pose.tflite").write_bytes(content)
    edit_manifest(folder, lambda m: m["networks"]["pose"].update(sha256=hashlib.sha256(content).hexdigest()))


def test_the_shipped_checkpoints_are_those_that_were_converted():
    networks = Manifest.read(bundled.MODELS).networks
    assert set(networks) == {"detector", "pose", "voit2006", "fitzpatrick"}
    for entry in networks.values():
        assert (
            hashlib.sha256((bundled.MODELS / entry.checkpoint).read_bytes()).hexdigest()
            == entry.checkpoint_sha256
        )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda f: (f / "pose.tflite").write_bytes((f / "pose.tflite").read_bytes()[:-9]),
            r"pose\.tflite: .*damaged",
        ),
        (lambda f: (f / "detector.tflite").unlink(), r"detector\.tflite: No such file"),
        (lambda f: (f / "manifest.json").write_text("{"), r"manifest\.json: damaged"),
        (shutil.rmtree, r"manifest\.json: No such file"),
        (lambda f: edit_manifest(f, lambda m: m["roles"].update(yaw="detector")), "no pose network"),
        (lambda f: edit_manifest(f, lambda m: m.update(format=2)), "damaged at format"),
        (lambda f: replace_pose(f, b"not a model at all"), "cannot load"),
        (lambda f: replace_pose(f, (f / "detector.tflite").read_bytes()), "takes 4 int8 channels"),
        (lambda f: edit_manifest(f, lambda m: m["networks"]["pose"].update(outputs=["head"])), "gives 40"),
        (
            lambda f: edit_manifest(f, lambda m: m["networks"]["pose"].update(outputs=["trunk"])),
            "head, then trunk",
        ),
    ],
)
def test_a_damaged_folder_is_refused_with_its_cause_and_cure(folder, damage, message):
    damage(folder)
    with pytest.raises(InputError, match=message + ".*Reinstall"):
        Models.load(folder)
