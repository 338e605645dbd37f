import hashlib
import subprocess
import threading
import time
from pathlib import Path

import pytest

from rigs import corner_cameras, write_video
from roomgaze.capture import live
from roomgaze.capture.threads import Capture
from roomgaze.config import CameraSource
from roomgaze.core.problems import Problem
from testbed.servers import HOST, PASSWORD, USERNAME, RtspServer, free_port, program, wait_for
from webcam import Webcam

AWKWARD = "hunter2@:/#%41+ é"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(live, "RETRY_S", 0.1)


def capture(url, password=PASSWORD):
    address = CameraSource(name="cam1", url=url, username=USERNAME, password=password).address
    return Capture([live.Stream(0, "cam1", address, Path("room.toml"), corner_cameras()[0]).frames])


def problem(camera, code=None):
    """Wait for any problem, or for this one. Frames are left where they are."""
    return wait_for(lambda: [each for each in camera.problems if code in (None, each.code)])[0]


def first_problem(url, password=PASSWORD):
    with capture(url, password) as camera:
        assert camera.take() == []
        return problem(camera)


def test_a_camera_is_waited_for_and_picked_up_again_at_any_size(rtsp, tmp_path):
    with capture(rtsp.url("cam1")) as camera:
        camera.take()
        assert problem(camera).code == "camera_no_stream"
        rtsp.play("cam1", write_video(tmp_path / "small.mp4"))
        assert wait_for(camera.take)[0].image.shape == (240, 320, 3)
        assert camera.problems == []

        rtsp.unplug("cam1")
        rtsp.play("cam1", write_video(tmp_path / "wide.mp4", size=(320, 180)))
        assert problem(camera, "camera_shape").text == (
            'room.toml: camera "cam1": the stream is 320x180, but it was calibrated at 320x240, '
            "a different shape. Choose the camera's 4:3 stream, or calibrate it at this size."
        )
        assert all(frame.image.shape == (240, 320, 3) for frame in camera.take())

        rtsp.unplug("cam1")
        rtsp.play("cam1", write_video(tmp_path / "large.mp4", size=(640, 480)))
        assert wait_for(camera.take)[0].image.shape == (480, 640, 3)


def test_a_camera_that_hangs_gives_no_old_pictures_as_new(rtsp, tmp_path):
    source = write_video(tmp_path / "small.mp4")
    held_back = ["-c:v", "libx264", "-x264-params", "bframes=2:b-adapt=0:scenecut=0"]  # B-frames
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-i", source, *held_back, tmp_path / "b.mp4"], check=True
    )
    rtsp.play("cam1", tmp_path / "b.mp4")
    with capture(rtsp.url("cam1")) as camera:
        wait_for(camera.take)
        rtsp.hang()
        hung_s = time.monotonic()
        assert problem(camera).code == "camera_no_answer"
        assert all(frame.time_s < hung_s + 2.5 for frame in camera.take())
        rtsp.resume()
        wait_for(camera.take)


def test_a_wrong_address_is_not_taken_for_a_wrong_password():
    assert first_problem(f"rtsp://{HOST}:{free_port()}/cam1").code == "camera_no_answer"


def test_a_wrong_password_is_named_and_printed_by_no_library(rtsp, tmp_path, caplog, capfd):
    rtsp.play("cam1", write_video(tmp_path / "small.mp4"))
    found = first_problem(rtsp.url("cam1?user=viewer&password=hunter2"), AWKWARD)
    assert found.text == 'camera "cam1": the login was refused. Check its username and password.'
    assert (caplog.text, *capfd.readouterr()) == ("", "", "")


def test_a_camera_with_digest_logins_tells_a_wrong_password_from_a_wrong_path(tmp_path):
    users = [{"user": USERNAME, "pass": "s3cret@#", "permissions": [{"action": "read"}]}]
    with RtspServer(tmp_path, rtspAuthMethods=["digest"], authInternalUsers=users) as rtsp:
        assert first_problem(rtsp.url("nowhere?channel=1"), "s3cret@#").code == "camera_no_stream"
        assert first_problem(rtsp.url("nowhere?channel=1"), "wrong").code == "camera_login"


def test_mjpeg_over_http_works_with_any_password_and_a_wrong_one_is_tried_slowly():
    with Webcam(AWKWARD) as webcam:
        with capture(webcam.url, AWKWARD) as camera:
            assert wait_for(camera.take)[0].image.shape == (240, 320, 3)
        assert first_problem(f"{webcam.url}/nowhere", AWKWARD).code == "camera_no_stream"
        with capture(webcam.url, "wrong") as camera:
            camera.take()
            assert problem(camera).code == "camera_login"
            time.sleep(15 * live.RETRY_S)
        assert webcam.wrong_logins == 2  # the decoder's, and the one that finds out why


def test_closing_hangs_up_and_drops_the_pictures():
    with Webcam(PASSWORD) as webcam, capture(webcam.url) as camera:
        wait_for(camera.take)
        assert webcam.viewers == 1
        camera.close()
        wait_for(lambda: webcam.viewers == 0)
        assert camera.take() == []
        wait_for(camera.take)


def test_a_decoder_that_cannot_keep_up_says_so(monkeypatch):
    class Laboured:
        """Each picture takes three times as long to decode as the camera takes to make it."""

        def __init__(self, video):
            self._video, self.retrieve, self.release = video, video.retrieve, video.release

        def grab(self):
            until_s = time.thread_time() + 0.2
            while time.thread_time() < until_s:
                hashlib.sha256(bytes(1 << 22))  # like the decoder, it frees Python's lock
            return self._video.grab()

    open_video = live.open_video
    monkeypatch.setattr(live, "open_video", lambda *given: Laboured(open_video(*given)))
    monkeypatch.setattr(live, "RECONNECT_BEHIND_S", 3.0)
    with Webcam(PASSWORD) as webcam:
        address = CameraSource(name="cam1", url=webcam.url, username=USERNAME, password=PASSWORD).address
        stop = threading.Event()
        news = live.Stream(0, "cam1", address, Path("room.toml"), corner_cameras()[0]).frames(stop)
        assert next(each for each in news if isinstance(each, Problem)).code == "camera_slow"
