"""From avatars and photos to an int8 model, in miniature."""

from functools import cache, partial

import numpy as np
import pytest
import torch

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze.geometry.angles import wrap
from roomgaze.perception.vision import pose
from roomgaze_tools.cli import simulate
from roomgaze_tools.finder import Finder
from roomgaze_tools.networks import NETWORKS, answer
from roomgaze_tools.simulate.body import rotation
from roomgaze_tools.train import cycles, keypoints, loop, papers, pose_task, real, slimming, sources
from roomgaze_tools.train.checkpoint import Checkpoint
from roomgaze_tools.train.detector_task import DetectorTask
from roomgaze_tools.train.material import Material
from roomgaze_tools.train.run import Run


@pytest.fixture(scope="module")
def samples(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    simulate.samples(folder, data, busts=200, scenes=40)
    return folder


@cache
def few_people(data, split, read=real.coco_people):
    return read(data, "validation")


read_once = cache(real.coco_frames)


def train(role, data, samples, out, steps, seed):
    loop.train(Run.plan(role, Material(data, samples), steps, seed), out, None)


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(real, "coco_people", few_people)
    monkeypatch.setattr(real, "coco_frames", read_once)
    monkeypatch.setattr(DetectorTask, "batch_size", 8)
    monkeypatch.setattr(sources, "HEADLESS_TILES", {"train": 300, "validation": 300})
    monkeypatch.setattr(loop, "VALIDATION_BATCHES", 2)
    monkeypatch.setattr(loop, "WARM_UP_STEPS", 2)


@pytest.mark.parametrize("name", ["detector", "finder", "pose"])
def test_training_lowers_the_loss(data, samples, tmp_path, name, monkeypatch):
    monkeypatch.setattr(Finder, "load_imagenet", lambda _: None)  # no download
    train(name, data, samples, tmp_path / "out.pt", steps=30, seed=0)
    task = Run.plan(name, Material(data, samples)).task("train")
    inputs, truth = task.batch(np.random.default_rng(99))

    def loss(network):
        output = network.train()(torch.from_numpy(inputs).permute(0, 3, 1, 2))
        return task.loss(
            output, {key: torch.from_numpy(value).float() for key, value in truth.items()}
        ).item()

    assert loss(Checkpoint.load(tmp_path / "out.pt").build()) < 0.93 * loss(NETWORKS[name]())


def test_a_run_that_is_stopped_resumes_to_the_same_weights(data, samples, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "ROUND_STEPS", 2)
    train("pose", data, samples, tmp_path / "whole.pt", steps=4, seed=1)
    save = Checkpoint.save

    def save_and_stop(checkpoint, path):
        save(checkpoint, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            train("pose", data, samples, tmp_path / "halves.pt", steps=4, seed=1)
    train("pose", data, samples, tmp_path / "halves.pt", steps=4, seed=1)

    torch.testing.assert_close(
        *(Checkpoint.load(tmp_path / name).weights for name in ("whole.pt", "halves.pt"))
    )
    with pytest.raises(InputError, match="finished"):
        train("pose", data, samples, tmp_path / "whole.pt", steps=4, seed=1)


def test_a_checkpoint_with_fewer_outputs_gains_the_rest_only_where_renders_teach_them(tmp_path):
    base = Checkpoint("pose", NETWORKS["pose"](pose.YAW.stop).state_dict(), {"steps": 1})
    base.save(start := tmp_path / "base.pt")
    inputs = np.ones((1, 48, 48, 4))
    grown, kept = (
        answer(Run.plan("pose", material, start=start).first.build(), inputs)
        for material in (Material(samples=tmp_path), Material(crops=[tmp_path]))
    )
    assert (grown.shape[3], kept.shape[3]) == (pose.OUTPUTS, pose.YAW.stop)
    assert grown[..., : pose.YAW.stop] == pytest.approx(answer(base.build(), inputs), abs=1e-6)


@pytest.mark.parametrize("yaw_deg", [-110, -60, -20, 0, 35, 80])
def test_keypoints_give_the_yaw_of_a_head_with_other_proportions(yaw_deg):
    face_m = np.array([[98, 0, -25], [70, 30, 12], [70, -30, 12], [0, 72, 0], [0, -72, 0]]) / 1000
    _, right, up = (face_m @ rotation(yaw_deg, 0, 5).T).T * 200
    shows = np.abs(wrap(yaw_deg + np.array([0, 20, -20, 90, -90]))) < [115, 85, 85, 105, 105]
    points = np.r_[np.column_stack([right, -up, 2 * shows]), np.zeros((4, 3))]
    assert keypoints.head_angles(points, head_px=48)[0] == pytest.approx(yaw_deg, abs=12)


def test_the_network_of_2006_learns_its_examples(data, samples, tmp_path, monkeypatch):
    monkeypatch.setattr(papers, "HEAD_IMAGES", {"train": 3000, "validation": 200})
    lesson = papers.voit_lesson(Material(data, samples), seed=0)
    cycles.train("voit2006", lambda: lesson._replace(validation=lesson.training), tmp_path / "out.pt", 30, 0)
    said = answer(Checkpoint.load(tmp_path / "out.pt").build(), lesson.training.inputs).argmax(axis=3).ravel()
    assert np.abs(wrap(10 * (said - lesson.training.targets.argmax(axis=1)))).mean() < 60  # chance is 90


def test_a_review_picks_the_tiles_that_look_most_like_heads(data, samples):
    task = pose_task.PoseTask(Material(data, samples), "train")
    network = partial(answer, Checkpoint.load(bundled.MODELS / "pose.pt").build())
    task.review(np.random.default_rng(0), network)

    def logit(name):
        tiles = next(source.tiles for source in task.sources if source.name == name)
        inputs = pose.pose_input(pose_task.centred_crops(tiles), np.full(len(tiles), 10.0))
        return np.median(network(inputs)[..., pose.IS_HEAD])

    assert logit("hard headless") > logit("headless") + 0.5


def test_a_slim_network_starts_from_its_teacher_s_strongest_channels(tmp_path):
    wide = Checkpoint.new("pose", 0)
    for layer, width in enumerate(slimming.WIDTHS):
        wide.weights[f"{layer}.1.weight"][:-width] = 0
    wide.save(start := tmp_path / "wide.pt")
    Run.plan("pose", Material(samples=tmp_path), start=start, slim=True).first.save(tmp_path / "slim.pt")

    slim, inputs = Checkpoint.load(tmp_path / "slim.pt"), np.random.default_rng(0).normal(size=(2, 48, 48, 4))
    assert slim.widths == slimming.WIDTHS != wide.widths
    assert answer(slim.build(), inputs) == pytest.approx(answer(wide.build(), inputs), abs=1e-6)
    with pytest.raises(InputError, match="slim already"):
        Run.plan("pose", Material(samples=tmp_path), start=tmp_path / "slim.pt", slim=True)


@pytest.mark.parametrize("weights", [{}, {"0.weight": torch.zeros(2, 2, 1, 1)}])
def test_a_pose_checkpoint_with_too_few_layers_is_refused(weights, tmp_path):
    Checkpoint("pose", weights, {}).save(tmp_path / "cut.pt")
    with pytest.raises(InputError, match="not from roomgaze-tools train"):
        Checkpoint.load(tmp_path / "cut.pt")


def test_a_slim_network_learns_to_answer_as_its_teacher_does():
    torch.manual_seed(0)
    teacher, inputs = Checkpoint.load(bundled.MODELS / "pose.pt").build(), torch.randn(8, 4, 48, 48)
    output = torch.zeros(8, pose.OUTPUTS, requires_grad=True)
    optimizer = torch.optim.Adam([output], 0.1)
    for _ in range(150):
        optimizer.zero_grad()
        slimming.distillation_loss(teacher, inputs, output).backward()
        optimizer.step()
    learnt, taught = (
        pose.Poses.from_output(each.flatten(1).detach().numpy()) for each in (output, teacher(inputs))
    )
    assert learnt.yaw == pytest.approx(taught.yaw, abs=0.005)
    assert learnt.is_head == pytest.approx(taught.is_head, abs=0.02)
    assert learnt.pitch_deg == pytest.approx(taught.pitch_deg, abs=0.5)
