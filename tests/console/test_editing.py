import json
import tomllib

import numpy as np
import pytest

from rigs import corner_cameras
from roomgaze.attention import Target
from roomgaze.console.editing import Edit, RoomText
from roomgaze.console.placing import Placing
from roomgaze.core.errors import InputError

FILE = """# Our lounge.
[room]
name = "Lounge"  # as on the door

[mqtt]
host = "192.0.2.1"
username = "hub"
password = "s3cret-one"

# By the window.
[[camera]]
name = "cam1"
url = "rtsp://192.0.2.11/live?password=s3cret-two"
"""


@pytest.fixture
def text(tmp_path):
    (tmp_path / "room.toml").write_text(FILE)
    return RoomText(tmp_path / "room.toml")


def edit(text, table, values, **more):
    text.edit(Edit(**{"revision": text.for_the_page()["revision"], "table": table, "values": values} | more))
    return tomllib.loads(text.path.read_text())


def test_an_edit_keeps_the_comments_and_all_else(text):
    name = 'TV"\n[mqtt]'
    assert (
        edit(text, "target", {"name": name, "shape": "point", "center_m": [0, 1, 2], "size_m": None})[
            "target"
        ][0]["name"]
        == name
    )
    edit(text, "target", None, index=0)
    assert text.path.read_text().strip() == FILE.strip()
    assert edit(text, "room", {"name": "Den"})["room"] == {"name": "Den", "id": "lounge"}
    assert '"Den"  # as on the door' in text.path.read_text()


def test_an_edit_made_meanwhile_is_never_overwritten(text):
    revision = text.for_the_page()["revision"]
    text.path.write_text(FILE + "# mine\n")
    with pytest.raises(InputError, match="changed meanwhile"):
        edit(text, "room", {"name": "Den"}, revision=revision)
    assert text.path.read_text() == FILE + "# mine\n"


@pytest.mark.parametrize(
    ("table", "values", "more"),
    [
        ("camera", {"name": "cam1", "url": "rtsp://192.0.2.12/"}, {}),
        ("camera", {"password_file": "cameras.json"}, {"index": 0}),
        ("camera", None, {"index": 4}),
        ("room", None, {}),
        ("room", {"outline_m": [[0, None]]}, {}),
        ("room", {"outline_m": [[0, 0], [5.1, 0], [0.1, 4.1], [4.9, 4]]}, {}),
        ("camera", {"name": "cam2", "url": "rtsp://192.0..2/"}, {}),
        ("console", {"password": "short"}, {}),
    ],
)
def test_a_bad_edit_changes_nothing(text, table, values, more):
    with pytest.raises(InputError):
        edit(text, table, values, **more)
    assert text.path.read_text() == FILE


def test_a_password_is_never_sent_back_nor_passed_on_to_another_host(text):
    assert "s3cret" not in json.dumps(text.for_the_page())
    assert (
        edit(text, "mqtt", {"host": "192.0.2.1", "port": 1883, "tls": False})["mqtt"]["password"]
        == "s3cret-one"
    )
    with pytest.raises(InputError, match="password again"):
        edit(text, "mqtt", {"host": "192.0.2.2"})


def test_removing_a_table_leaves_the_comment_that_heads_the_next(text):
    text.path.write_text(
        FILE + '\n# Things.\n[[target]]\nname = "a"\nshape = "point"\ncenter_m = [0, 0, 0]\n'
    )
    assert "camera" not in edit(text, "camera", None, index=0)
    assert "# Things.\n[[target]]" in text.path.read_text()


def test_a_new_file_is_closed_to_others_and_an_old_one_keeps_its_mode(text):
    text.path.chmod(0o600)
    new = RoomText(text.path.with_name("new.toml"))
    for each in (text, new):
        edit(each, "room", {"name": "Den"})
    assert (text.path.stat().st_mode & 0o777, new.path.stat().st_mode & 0o007) == (0o600, 0)


def clicks(point_m, views=(1, 2)):
    cameras = corner_cameras()
    return [
        dict(zip("xy", cameras[i].project(np.array(point_m)) / 320, strict=True), camera=i) for i in views
    ]


@pytest.mark.parametrize("corners", [(0, 2), (3, 1)])
def test_two_corners_in_two_views_give_a_screen_that_faces_the_room(corners):
    tv = Target(name="tv", shape="screen", center_m=(0.2, 2, 1.2), size_m=(1.2, 0.7), facing_deg=10)
    placing = Placing(shape="screen", corners=[clicks(tv.corners_m[i]) for i in corners])
    assert Target(name="tv", **placing.target(corner_cameras())) == tv


def test_three_corners_give_a_table_at_any_angle():
    table = Target(name="t", shape="surface", center_m=(2.5, 2, 0.7), size_m=(1.6, 0.9), facing_deg=39)
    placing = Placing(shape="surface", corners=[clicks(corner_m) for corner_m in table.corners_m[:3]])
    assert Target(name="t", **placing.target(corner_cameras())) == table


def test_clicks_on_different_spots_are_refused():
    mixed = [clicks((1, 2, 1.6))[0], clicks((1, 2, 0.8))[1]]
    with pytest.raises(InputError, match="not on the same spot"):
        Placing(shape="point", corners=[mixed]).target(corner_cameras())
