import hashlib
import json
import shutil

import numpy as np
import pytest

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import Manifest, Models
from roomgaze.perception.vision.pose import POSE, estimate_poses
from roomgaze.perception.vision.voit import VOIT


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
        (
            lambda f: replace_pose(f, (f / "detector.tflite").read_bytes()),
            "takes 48x48 px of 4 int8 channels",
        ),
        (
            lambda f: edit_manifest(f, lambda m: m["networks"]["detector"].update(outputs=["head"])),
            "gives 16",
        ),
        (
            lambda f: edit_manifest(f, lambda m: m["networks"]["detector"].update(outputs=["body"])),
            "head, then body",
        ),
        (
            lambda f: edit_manifest(f, lambda m: m["networks"]["pose"]["declaration"]["trunk"].update(at=41)),
            "gives 43",
        ),
        (
            lambda f: edit_manifest(f, lambda m: m["networks"]["pose"]["declaration"].pop("head")),
            "declares a head",
        ),
    ],
)
def test_a_damaged_folder_is_refused_with_its_cause_and_cure(folder, damage, message):
    damage(folder)
    with pytest.raises(InputError, match=message + ".*Reinstall"):
        Models.load(folder)


def test_the_shipped_networks_are_declared_as_training_has_them():
    networks = json.loads((bundled.MODELS / "manifest.json").read_text())["networks"]
    for name, declaration in {"pose": POSE, "voit2006": VOIT}.items():
        assert networks[name]["declaration"] == declaration.model_dump(mode="json", exclude_none=True)


def test_a_wipe_leaves_nothing_of_the_last_pictures_in_any_interpreter():
    models, rng = Models.load(), np.random.default_rng(0)
    scanner = models.detect
    scanner.run(rng.integers(1, 100, (1, 64, 96, 3), np.int8))
    for count in (5, 2):
        estimate_poses(
            models.follow, rng.integers(255, size=(count, 48, 48, 3), dtype=np.uint8), np.zeros(count)
        )

    def held(network):
        return network._interpreter.get_tensor(network._input["index"])

    assert held(scanner).any()
    models.wipe()
    assert not held(scanner).any()
    assert not held(models.follow).any()
    assert len(held(models.follow)) == 5
