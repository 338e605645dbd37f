"""The set-up in Chromium, on the real command, with a real broker and cameras that show an empty room."""

import tomllib
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from pages import PHONE, look_at, open_link, served
from rigs import corner_cameras, pattern
from roomgaze.attention import Target
from roomgaze.config import read_room
from roomgaze.console import placing_routes
from roomgaze.console.editing import RoomText
from roomgaze.console.live import LiveRoutes
from roomgaze.console.setup import SetupRoutes
from roomgaze.core.people import People
from roomgaze.core.state import RoomState
from roomgaze.files.cameras import write_cameras
from roomgaze.geometry.angles import bearing
from roomgaze.hub.snapshot import Snapshot
from roomgaze.perception import ignore
from setup_page import SetupPage
from testbed.running import started, write_room
from testbed.servers import HOST, PASSWORD, USERNAME, Broker, free_port
from webcam import Webcam

TV = Target(name="TV", shape="screen", center_m=(2.5, 3.9, 1.2), size_m=(1.2, 0.7), facing_deg=270)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def webcam(stack, seed, password=PASSWORD):
    pictures = [(level + pattern(seed=seed)).astype(np.uint8) for level in range(126, 131)]
    return stack.enter_context(Webcam(password, pictures, fps=5))


def opened(page, stack, path):
    open_link(page, stack.enter_context(started("setup", path)))
    return SetupPage(page)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "room.toml"


@pytest.fixture
def calibrated(page, stack, tmp_path, broker):
    """The set-up of a room with two cameras, which senses."""
    write_cameras(tmp_path / "cameras.json", corner_cameras(2))
    urls = {f"cam{number}": webcam(stack, number).url for number in (1, 2)}
    setup = opened(page, stack, write_room(tmp_path, tmp_path / "cameras.json", broker.port, urls))
    expect(page.locator("#sensing")).to_have_text("sensing")
    return setup


def test_forms_change_what_was_changed_in_them_once_and_nothing_else(page, stack, path):
    def saved(table):
        return tomllib.loads(path.read_text()).get(table)

    setup, address = opened(page, stack, path), f"{HOST}:{free_port()}"
    setup.save("Save name", name="Lonuge")
    setup.go("Broker").fill(host=HOST, port=free_port()).press("Save broker")
    expect(page.locator("#steps .failed")).to_have_text("Broker")
    setup.go("Room").save("Save name", name="Lounge")
    expect(page.locator("#topics")).to_have_text("Its topics start with roomgaze/lounge/")

    setup.go("Cameras").fill(make="eufy", address=address, username="admin", password="first")
    setup.button("Add camera").dblclick(delay=100)
    expect(page.locator("#notice")).to_contain_text("Saved.")
    setup.save("Add camera", address=address, password="second")
    before = saved("camera")
    assert [(each["name"], each["password"]) for each in before] == [("cam1", "first"), ("cam2", "second")]
    setup.change("cam1").save("Save camera", name="Door")
    assert saved("camera") == [before[0] | {"name": "Door"}, before[1]]
    setup.change("cam2").save("Save camera", make="TP-Link Tapo, VIGI")
    assert saved("camera")[1] == before[1] | {"url": f"rtsp://{address}/stream2"}
    setup.change("cam2").fill(address=f"{HOST}:{free_port()}").press("Save camera")
    expect(page.locator(".fields .fault")).to_contain_text("Give the password again")
    look_at(page, "cameras")

    whole = path.read_text()
    page.wait_for_selector("body:not(.busy)")
    setup.button("Remove").first.dblclick(delay=100)
    expect(page.locator("#notice")).to_contain_text("Removed Door.")
    page.wait_for_selector("body:not(.busy)")
    assert [each["name"] for each in saved("camera")] == ["cam2"]
    setup.press("Undo")
    expect(page.locator("#notice")).to_contain_text("Undone.")
    assert path.read_text() == whole

    setup.go("Finish").save("Save", password="correct horse")
    expect(page.locator("#live-page")).to_contain_text("will be at http://127.0.0.1:8787/")
    expect(page.locator("#lacking")).to_have_text("The hub cannot sense yet: calibrate.")
    assert "horse" not in page.content() + page.locator("#step-finish [name=password]").input_value()
    look_at(page, "finish")
    setup.save("Save", password="")
    assert saved("console") == {}

    path.write_text(path.read_text().replace('"Lounge"', '"Den"'))
    expect(page.locator("#step-room [name=name]")).to_have_value("Den")


def test_a_typed_login_replaces_one_in_the_url_which_the_form_does_not_show(page, stack, path):
    stream = f"{HOST}:{free_port()}/own?channel=2"
    path.write_text(f'[room]\nname = "Den"\n[[camera]]\nname = "cam1"\nurl = "rtsp://me:old@{stream}"\n')
    opened(page, stack, path).go("Cameras").change("cam1").save("Save camera", username="me", password="new")
    assert read_room(path).cameras[0].address.get_secret_value() == f"rtsp://me:new@{stream}"


def test_a_login_that_may_not_publish_is_a_failed_step(page, stack, path, tmp_path):
    (acl := tmp_path / "acl").write_text(f"user {USERNAME}\ntopic read #\n")
    broker = stack.enter_context(Broker(tmp_path, login=True, settings=[f"acl_file {acl}"]))
    setup = opened(page, stack, path).go("Broker")
    setup.fill(host=HOST, port=broker.port, username=USERNAME, password=PASSWORD).press("Save broker")
    expect(page.locator("#broker-status")).to_contain_text("may not write")
    expect(page.locator("#steps .failed")).to_have_text("Broker")


def test_the_room_goes_on_when_a_camera_is_renamed_or_added_and_a_walk_is_not_lost_unasked(
    calibrated, page, stack, path
):
    calibrated.go("Cameras").change("cam1").save("Save camera", name="Door")
    calibrated.save(
        "Add camera", name="New", address=webcam(stack, 3).url, username=USERNAME, password=PASSWORD
    )
    expect(page.locator("#setup-cameras b")).to_have_text(["Door", "cam2", "New"])
    expect(page.locator(".picture img").nth(2)).to_have_js_property("naturalWidth", 320)
    expect(page.locator("#sensing")).to_have_text("sensing")

    calibrated.go("Calibrate").press("Start walking")
    expect(page.locator("#coverage .odd")).to_have_count(3)
    calibrated.go("Cameras").change("New").save("Save camera", name="Window")
    calibrated.button("Remove").last.click()  # Playwright says no to the question
    expect(page.locator("#notice")).to_contain_text("the walk goes on")
    calibrated.go("Calibrate")
    expect(page.locator("#coverage")).to_contain_text("Window")
    page.once("dialog", lambda dialog: dialog.accept())
    calibrated.go("Cameras").button("Remove").last.click()
    expect(page.locator("#notice")).to_contain_text("Removed Window.")
    expect(page.locator("#sensing")).to_have_text("sensing")
    assert [camera.name for camera in read_room(path).calibrated_cameras()] == ["Door", "cam2"]


def test_an_outline_targets_and_a_zone_are_drawn_named_and_changed(calibrated, page, path):
    cameras, name = corner_cameras(2), "<img src=x onerror=boom()> {{ x }}"
    calibrated.go("Outline").click_plan((0.2, 0.1), (0.8, 0.1), (0.8, 0.9), (0.5, 0.5))
    calibrated.press("Undo click").click_plan((0.2, 0.9), (0.205, 0.09))
    expect(page.locator("#hint")).to_contain_text("It is closed")
    expect(page.locator(".picture img").first).to_be_in_viewport()
    look_at(page, "outline")
    calibrated.save("Save as outline")
    assert len(read_room(path).room.outline_m) == 4
    calibrated.save("Remove outline", notice="Removed")

    calibrated.go("Targets").place_by_clicking(TV, dict(enumerate(cameras))).save("Add target", name=name)
    assert read_room(path).targets[0].corners_m == pytest.approx(TV.corners_m, abs=0.08)
    calibrated.change(name).press("Turn it round").save("Save target", name="TV")
    assert read_room(path).targets[0].facing_deg == pytest.approx(90, abs=3)

    page.set_viewport_size(PHONE)
    calibrated.fill(name="Table", shape="surface").click_plan((0.4, 0.5), (0.6, 0.5), (0.6, 0.6))
    expect(page.locator("#hint")).to_contain_text("Placed.")
    expect(page.locator("#hint")).to_be_in_viewport()
    expect(page.locator("[name=middle]")).to_have_value("0.75")
    calibrated.fill(middle=75).press("Add target")
    expect(page.locator(".fields .fault")).to_contain_text("It is 75 m high")
    expect(page.locator(".fields .fault")).to_be_in_viewport()
    look_at(page, "table")
    calibrated.save("Add target", middle=0.75)

    calibrated.go("Zones")
    corners_m = [(2.0, 1.5), (3.0, 1.5), (3.0, 2.5)]
    for number, corner_m in enumerate(corners_m, start=1):
        calibrated.click_picture(0, cameras[0], (*corner_m, 0))
        expect(page.locator("#setup-plan circle.sketch")).to_have_count(number)
    calibrated.save("Add zone", name="Sfoa")
    calibrated.change("Sfoa").save("Save zone", name="Sofa", hold=60)
    expect(page.locator("#zone-list")).to_contain_text("0 people")
    [zone] = read_room(path).zones
    assert (zone.name, zone.hold_s) == ("Sofa", 60)
    assert np.array(zone.outline_m) == pytest.approx(np.array(corners_m), abs=0.08)

    far = '[[target]]\nname = "Far"\nshape = "point"\ncenter_m = [60, 0, 1]\n'
    path.write_text(path.read_text() + far)
    expect(page.locator("#step-zones .findings")).to_contain_text('Target "Far"')
    expect(page.locator("#steps .failed")).to_have_text(["Targets", "Finish"])


def test_a_target_that_no_camera_sees_is_placed_by_two_looks(page, path, monkeypatch):
    """The hub is this process, and sees one person, who stands where the test says."""
    text, lamp_m = RoomText(path), np.array([2.5, 3.9, 0.0])
    session = SimpleNamespace(walk=None, lacking=None, follow=ignore, would_end_walk=ignore)

    def stand_at(*place_m):
        yaw_deg = bearing(lamp_m - (*place_m, 0))
        person = People.of_heads(np.array([1]), np.array([[*place_m, 1.6]]), *np.array([[yaw_deg], [5], [0]]))
        state = replace(RoomState.empty(), people=person, focus=(None,), focus_confidence=np.zeros(1))
        session.snapshot = Snapshot(
            text.read(), ["cam1", "cam2"], corner_cameras(2), [False] * 2, "ok", state
        )

    stand_at(1.6, 2.8)
    monkeypatch.setattr(placing_routes, "HOLD_STILL_S", 0.3)
    routes = SetupRoutes(session, text, ignore, False).routes + LiveRoutes(lambda: session.snapshot).routes
    with served(routes) as link:
        page.goto(link)
        setup = SetupPage(page).go("Targets")
        setup.fill(name="Lamp", shape="point", way="look").press("Look from here")
        expect(page.locator("#hint")).to_contain_text("Now stand well to its right")
        stand_at(3.4, 2.8)
        setup.save("Look from here too", "Placed, to within").save("Add target", middle=1.7)
    assert text.read().targets[0].center_m == pytest.approx([2.5, 3.9, 1.7], abs=0.1)
