import json
import subprocess
import sys
from contextlib import nullcontext

import pytest
import typer

from roomgaze.core.errors import InputError
from roomgaze_tools.cli.evaluate import evaluate

HEADER = "frame,time_s,person,x,y,z,yaw_deg,pitch_deg,target\n"
NAME = "<script>ann & co"
ROOM = '[room]\nname = "lounge"\n[[target]]\nname = "Lamp"\nshape = "point"\ncenter_m = [0, 2, 1.2]\n'


@pytest.fixture
def tracks(tmp_path):
    """One looks at the other and then at the lamp; the other, unlabelled, looks away."""
    rows = [
        f"{i},{i / 10},{NAME},0,0,1.2,{(0, 85)[i // 30] + i % 5},0,{('bob', 'lamp')[i // 30]}\n"
        f"{i},{i / 10},bob,2,0,1.2,0,0,\n"
        for i in range(60)
    ]
    (tmp_path / "room.toml").write_text(ROOM)
    (tmp_path / "tracks.csv").write_text(HEADER + "".join(rows))
    return tmp_path / "tracks.csv"


def test_tracks_are_scored_under_each_model_and_pooled(tracks, capsys):
    evaluate([tracks, tracks], as_json=True)
    scores = json.loads(capsys.readouterr().out)
    focus = scores["total"]["focus"]
    assert (len(scores["inputs"]), focus["labelled"]) == (2, 120)
    assert [focus[model]["accuracy"] for model in ("nearest", "paper", "habit", "labels")] == [1, 1, 1, 1]


def test_labels_of_unknown_targets_count_as_wrong_with_a_warning(tracks, capsys):
    (tracks.parent / "room.toml").unlink()
    evaluate([tracks])
    printed = capsys.readouterr()
    assert printed.out.splitlines()[1].split()[1:3] == ["60", "50.0%"]
    assert "no target or person is called 'lamp'" in printed.err


def test_the_report_is_one_page_on_which_names_stay_text(tracks, tmp_path):
    evaluate([tracks], report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for part in (
        "True looks that",
        "3.0 s",
        "Timeline",
        "<polyline",
        "Confusion matrix",
        "&lt;script&gt;ann &amp; co",
    ):
        assert part in page
    for part in ("<script", "src=", "href=", "nan"):
        assert part not in page


@pytest.mark.parametrize("rows", ["", "0,0,ann,0,0,,,,\n", "0,0,ann,0,0,1,10,0,\n"])
def test_a_report_needs_neither_labels_nor_many_rows(tmp_path, rows):
    (tmp_path / "tracks.csv").write_text(HEADER + rows)
    evaluate([tmp_path / "tracks.csv"], report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("1 person" if rows else "0 people") in page
    assert "Confusion" not in page


def test_unlabelled_footage_is_summed_up(tracks, capsys):
    tracks.write_text(tracks.read_text().replace(",lamp\n", ",\n").replace(",0,bob\n", ",0,\n"))
    evaluate([tracks])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert lines[1][1:] == ["6", "s", "2", "2", "12", "100%"]
    assert lines[4][:2] == ["Lamp", "1"]


@pytest.mark.parametrize(
    ("limits", "failure"),
    [
        ({"min_focus": 90, "min_recall": 100, "min_precision": 100}, None),
        ({"min_focus": 101}, "--min-focus 101: focus right is 100%."),
        ({"min_found": 50}, "--min-found 50: the input gives no figure for heads found."),
    ],
)
def test_a_limit_that_is_missed_or_cannot_be_checked_fails(tracks, tmp_path, capsys, limits, failure):
    with pytest.raises(typer.Exit, check=lambda stop: stop.exit_code == 1) if failure else nullcontext():
        evaluate([tracks], report=tmp_path / "report.html", **limits)
    for text in (capsys.readouterr().out, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert (failure or "Passed") in text


def test_saved_tracks_are_scored_against_the_truth_beside_them(tracks, capsys):
    (tracks.parent / "truth.csv").write_text(tracks.read_text())
    tracks.write_text("".join(tracks.read_text().splitlines(keepends=True)[:61]))
    evaluate([tracks.parent], as_json=True)
    total = json.loads(capsys.readouterr().out)["total"]
    assert (total["heads"]["found_share"], total["looks"]["Lamp"]["recall"]) == (0.5, 0)


def test_bad_input_is_refused_before_any_work(tracks, tmp_path):
    for sources, options, message in [
        ([tmp_path / "gone"], {}, "no such file or folder"),
        ([tmp_path], {"camera": ["cam1"]}, "tracks and no videos"),
        ([tracks, tracks], {"report": tmp_path / "r.html"}, "Name only one"),
        ([tracks], {"report": tmp_path / "gone" / "r.html"}, "a folder that exists"),
        ([tracks], {"save_tracks": tracks}, "would be overwritten"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate(sources, **options)


def test_a_real_recording_is_scored_without_torch(data):
    code = "import sys; sys.modules['torch'] = None; from roomgaze_tools.cli import main; main()"
    command = [sys.executable, "-c", code, "evaluate", data / "rooms" / "utrecht_stills" / "07", "--json"]
    heads = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["total"]["heads"]
    assert (heads["frames"], heads["heads"]) == (1, 4)
    assert heads["found"] > 0
