import pytest

from lounge import Pose, people_of
from rigs import corner_cameras
from roomgaze.core.errors import InputError
from roomgaze_tools.evaluate.boxes import BoxScore, read_boxes

CAMERAS, MIDDLE, ASIDE = corner_cameras(2), Pose((2.5, 2, 1.2), 0), Pose((4, 1, 1.2), 0)
HEADER = "camera,time_s,x0,y0,x1,y1,score\n"


def scored(tmp_path, rows, poses, header=HEADER):
    (tmp_path / "boxes.csv").write_text(header + rows)
    ticks = [(0, 0.0, people_of({})), (30, 2.0, people_of(dict(enumerate(poses, 1))))]
    score = BoxScore.of(read_boxes(tmp_path / "boxes.csv", ["cam1", "cam2"]), CAMERAS, ticks)
    return score.found, score.plain, score.ghosts


@pytest.mark.parametrize(
    ("rows", "poses", "expected"),
    [
        ("cam1,2,140,100,180,200,0.99", [MIDDLE], (1, 1, 0)),
        ("cam1,2,140,125,180,200,", [MIDDLE], (1, 1, 0)),
        ("cam1,2,140,135,180,200,0.99", [MIDDLE], (0, 1, 1)),
        ("cam1,2,140,100,180,200,0.99\ncam1,2,150,100,190,200,0.99", [MIDDLE], (1, 2, 0)),
        ("cam1,2,140,100,180,200,0.9\ncam2,2,,,,,", [MIDDLE, ASIDE], (0, 0, 1)),
        ("cam1,2,140,100,180,150,0.99\ncam2,2,140,2,180,200,0.99", [MIDDLE], (0, 0, 0)),
    ],
    ids=["found", "to spare", "missed", "one head, two boxes", "doubtful box", "short and cut boxes"],
)
def test_boxes_are_found_and_ghosts_are_counted(tmp_path, rows, poses, expected):
    assert scored(tmp_path, rows, poses) == expected


def test_a_spreadsheet_s_file_gives_the_same(tmp_path):
    header = "People in the lab\n\n" + HEADER.upper().replace(",", ";")
    assert scored(tmp_path, "Cam1;2,0;140;100;180;200;0,99\n;;;;;;", [MIDDLE], header) == (1, 1, 0)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("door,2,1,1,5,5,1", 'line 2: no camera is called "door"'),
        ("cam1,2,9,1,5,5,1", "line 2: this is no box"),
        ("cam1,2,1,1,5,,1", "line 2: this is no box"),
        ("cam1,,1,1,5,5,1", "line 2: time_s is empty"),
        ("cam1,2,1,1,5,5,97", "line 2: the score is 97"),
        ("cam1,2,1,1,5,5,1\n" * 300, "more than 200 boxes"),
        ("", "no rows"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        scored(tmp_path, rows, [])
