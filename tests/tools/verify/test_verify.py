"""The shipped models pass, and each kind of bad model fails with its own cause."""

import json
import shutil
import sys
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze.perception.vision import tflite
from roomgaze_tools.cli import app
from roomgaze_tools.conversion.calibration import at_any_height, calibration_pictures
from roomgaze_tools.conversion.export import to_float
from roomgaze_tools.conversion.folder import add_network
from roomgaze_tools.conversion.graph import Graph
from roomgaze_tools.conversion.quantization import extreme_ranges, to_int8
from roomgaze_tools.conversion.source import Source, infer
from roomgaze_tools.conversion.twin import float_twin
from roomgaze_tools.crops import read_crops, write_crops
from roomgaze_tools.train.checkpoint import Checkpoint
from roomgaze_tools.verify import summary, verdict
from roomgaze_tools.verify.checks import regression_checks
from roomgaze_tools.verify.data import HELD_OUT, Data
from roomgaze_tools.verify.inspection import inspect
from roomgaze_tools.verify.limits import Limits
from roomgaze_tools.verify.report import Report
from roomgaze_tools.verify.scores import Items, paired
from roomgaze_tools.verify.subject import Subject, scores_of


def verify(out, *options):
    result = CliRunner().invoke(app, ["verify", "--out", str(out), *map(str, options)])
    assert isinstance(result.exception, SystemExit | None), result.exception
    report = json.loads((out / "verify.json").read_text())
    assert result.exit_code == (not report["passed"])
    return report, result.stdout


def test_the_shipped_models_pass(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "litert_torch", None)  # they need no converter
    report, said = verify(tmp_path)
    assert said.startswith("passed"), said
    assert list(report["networks"]) == ["detector", "pose"]
    pose = report["networks"]["pose"]
    assert pose["crops"]["float_from_torch_deg"] < 0.01
    assert pose["crops"]["groups"].keys() >= {"view", "head size", "skin", "hair", "light"}
    assert pose["cost"]["multiply_adds"] == pytest.approx(10.0e6, rel=0.01)
    assert pose["output_snr_db"] > 20
    assert len(pose["layers"]) > 8
    assert report["warnings"] == []
    page = (tmp_path / "verify.html").read_text()
    assert not any(word in page + said for word in ("http", "voit", "fitzpatrick"))


@pytest.mark.full
def test_the_papers_networks_pass_too(tmp_path):
    report, said = verify(tmp_path, "--all")
    assert report["passed"], said
    assert report["networks"].keys() >= {"voit2006", "fitzpatrick"}


@pytest.fixture(scope="module")
def few_crops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_crops([crop._replace(groups={"<b>": "{{ x }}"}) for crop in read_crops(HELD_OUT)[::12]], folder)
    return Data(folder)


@cache
def pose():
    """The shipped network, its float model, and inputs to calibrate it on."""
    source = Source.load(bundled.MODELS / "pose.pt")
    return source, to_float(source), at_any_height(source, calibration_pictures(source)[::4])


def quantized(graph, inputs):
    return to_int8(graph, extreme_ranges(graph, inputs))


def weighted(graph):
    return [operator for operator in graph.operators if graph.weights(operator) is not None]


def black(graph, inputs):
    return quantized(graph, at_any_height(pose()[0], np.zeros((8, 48, 48, 3), np.uint8)))


def clipped(graph, inputs):
    return quantized(graph, inputs.clip(-0.7, 0.7))


def swapped(graph, inputs):
    graph.set_constant(first := weighted(graph)[0], 1, graph.weights(first)[..., [2, 1, 0, 3]])
    return quantized(graph, inputs)


def other(graph, inputs):
    """As a checkpoint from a little later in the same run."""
    for operator in weighted(graph):
        weights = graph.weights(operator)
        graph.set_constant(operator, 1, np.random.default_rng(0).normal(weights, 0.15 * weights.std()))
    return quantized(graph, inputs)


def inspected(source, int8, data):
    subject = Subject.of(source, pose()[1], int8)
    figures, checks = inspect("pose", subject, data, Limits(), scores_of(source, subject.forms, data))
    return Report(Limits(), checks, {"pose": figures | {"remedies": []}})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (black, "black_calibration"),
        (swapped, "swapped_channels"),
        (clipped, "clipped_ranges"),
        (other, "other_checkpoint"),
    ],
)
def test_a_bad_model_fails_with_its_cause_first(few_crops, spoil, cause):
    source, exact, inputs = pose()
    report = inspected(source, spoil(Graph(exact), inputs), few_crops)
    assert report.failures[0].code == cause
    assert summary.summary(report).startswith(f"FAILED: pose: {report.failures[0].text}")
    assert "&lt;b&gt;" in summary.page(report, "bad")


def test_a_float_twin_has_the_checkpoints_weights_whatever_the_int8_model_has():
    source, exact, inputs = pose()
    twin = source.open(float_twin(source, other(Graph(exact), inputs)))
    assert infer(twin, inputs).ravel() == pytest.approx(infer(source.open(exact), inputs).ravel(), abs=1e-3)


def test_a_model_with_other_operations_than_the_checkpoints_has_no_twin():
    source, exact, inputs = pose()
    weighted(graph := Graph(exact))[3].builtinOptions.fusedActivationFunction = 0
    assert float_twin(source, quantized(graph, inputs)) is None
    assert float_twin(source, (bundled.MODELS / "detector.tflite").read_bytes()) is None


def test_a_detector_is_held_to_its_checkpoint_and_not_to_a_float_model_that_is_as_damaged(clip):
    sound = Subject.load(bundled.MODELS, "detector", ())
    last = weighted(graph := Graph(sound.float_model.content))[-1]
    graph.set_constant(last, 2, graph.constant(last.inputs[2]) - 6 * (np.arange(72) % 18 == 0))
    shy = Subject.of(sound.source, graph.content(), graph.content())
    recall = paired(scores_of(shy.source, shy.forms, Data(clip)))["recall"]
    assert recall["torch"] > 80 > 20 > recall["int8"]


@pytest.mark.parametrize(
    ("table", "change", "cause"),
    [("input", {"channels": "rgb"}, "swapped_channels"), ("yaw", {"positive": "left"}, "mirrored_yaw")],
)
def test_a_faithful_model_that_is_wrongly_declared_fails_too(few_crops, monkeypatch, table, change, cause):
    monkeypatch.setitem(tflite.PACKAGES, "LiteRT again", "ai_edge_litert")
    right = (source := pose()[0]).declaration
    wrong = right.model_copy(update={table: getattr(right, table).model_copy(update=change)})
    report = inspected(
        replace(source, declaration=wrong), (bundled.MODELS / "pose.tflite").read_bytes(), few_crops
    )
    assert cause in [failure.code for failure in report.failures]
    assert report.networks["pose"]["crops"]["between_runtimes_deg"] == 0


def test_a_faithful_model_that_loses_people_fails_and_is_a_regression(clip, tmp_path, monkeypatch):
    (_, exact, inputs), saved = pose(), Checkpoint.load(bundled.MODELS / "pose.pt")
    saved.weights["8.bias"][0] -= 8
    saved.save(tmp_path / "shy.pt")
    last = weighted(graph := Graph(exact))[-1]
    graph.set_constant(last, 2, saved.weights["8.bias"].numpy())
    folder = shutil.copytree(bundled.MODELS, tmp_path / "models")
    add_network(folder, Source.load(tmp_path / "shy.pt"), graph.content(), quantized(graph, inputs))
    monkeypatch.setattr(bundled, "DEMO", clip)

    report, said = verify(tmp_path, "--model", folder, "--baseline", bundled.MODELS)
    codes = [failure["code"] for failure in report["failures"]]
    assert {"recall", "recall_regression"} <= set(codes)
    assert any(failure["text"].startswith("pipeline: ") for failure in report["failures"])
    assert "int8 is not the cause" in said
    assert (list(report["networks"]), report["unchanged"]) == (["pose"], ["detector"])
    cases = ElementTree.parse(tmp_path / "verify.xml").iterfind(".//testcase[failure]")
    assert [case.get("name") for case in cases] == codes


@pytest.mark.parametrize(
    ("worse_deg", "spread_deg", "passes"), [(1, 1, False), (0.2, 0.1, True), (1, 30, True), (-2, 1, True)]
)
def test_a_regression_is_over_the_limit_and_beyond_chance(worse_deg, spread_deg, passes):
    people, before = np.arange(200) // 10, np.full(200, 40.0)
    after = before + worse_deg + spread_deg * (-1) ** people
    figures = paired({"baseline": {"yaw": Items(before, people)}, "model": {"yaw": Items(after, people)}})
    assert [check.passed for check in regression_checks("pose", figures, Limits())] == [passes]


def test_a_checkpoint_that_was_replaced_is_refused(tmp_path):
    folder = shutil.copytree(bundled.MODELS, tmp_path / "models")
    shutil.copyfile(folder / "detector.pt", folder / "pose.pt")
    with pytest.raises(InputError, match="another checkpoint"):
        verdict.verify(folder, Data(None), Limits())


def test_crops_come_from_a_recording_or_from_a_spreadsheet(data, tmp_path):
    assert len(Data(data / "rooms/utrecht_stills/07").crops()) in range(12, 17)
    cv2.imwrite(str(tmp_path / "a b.png"), np.full((90, 90, 3), 99, np.uint8))
    (tmp_path / "labels.csv").write_text("My heads\nFile;Yaw_Deg;group_cap\n\na b.png;350,5;red\n")
    [crop] = Data(tmp_path).crops()
    assert (crop.picture.shape, crop.yaw_deg, crop.groups) == ((48, 48, 3), -9.5, {"cap": "red"})
    (tmp_path / "labels.csv").write_text("file,yaw_deg\ngone.png,0\n")
    with pytest.raises(InputError, match=r"line 2: gone\.png: No such file"):
        read_crops(tmp_path)
