import itertools
import subprocess
import threading

import pytest

from rigs import frame_number, write_recording, write_video
from roomgaze.capture.recording import Recording
from roomgaze.core.errors import InputError
from testbed.running import transcode
from testbed.servers import program


def numbers(folder, camera):
    """For each tick's index, the number of the frame that this camera gave."""
    ticks = Recording(folder).ticks()
    return {index: frame_number(f.image) for index, _, frames in ticks for f in frames if f.camera == camera}


@pytest.mark.parametrize(("fps", "indices"), [(6, range(6)), (15, range(15)), (30, range(0, 30, 2))])
def test_ticks_keep_their_true_index_and_time(tmp_path, fps, indices):
    write_recording(tmp_path, fps=fps)
    assert numbers(tmp_path, 1) == {index: index for index in indices}
    assert [time_s for _, time_s, _ in Recording(tmp_path).ticks()] == [index / fps for index in indices]


def test_25_frames_a_second_give_15_ticks(tmp_path):
    assert len(numbers(write_recording(tmp_path, fps=25), 0)) == 15


def test_a_slower_and_longer_video_stays_in_step(tmp_path):
    write_recording(tmp_path, fps=30)
    write_video(tmp_path / "cam1.mp4", seconds=2, fps=5)
    assert numbers(tmp_path, 0) == {6 * number: number for number in range(10)}
    assert max(numbers(tmp_path, 1).items()) == (30, 29)  # its last frame, at the next tick


def test_a_video_that_lost_frames_stays_in_step(tmp_path):
    write_recording(tmp_path)
    drop = ["-vf", "select='not(between(n,3,9))'", "-fps_mode", "passthrough"]
    command = [program("ffmpeg"), "-v", "error", "-y", "-i", "cam1.mp4", *drop, "cam2.mp4"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert list(numbers(tmp_path, 1)) == [0, 1, 2, 10, 11, 12, 13, 14]


def test_another_size_of_the_same_shape_is_passed_on(tmp_path):
    write_recording(tmp_path, size=(640, 480))
    _, _, frames = next(Recording(tmp_path).ticks())
    assert [frame.image.shape for frame in frames] == [(480, 640, 3)] * 2


def cut_off_its_end(path):
    """With its index first, the rest still plays."""
    whole = transcode(path, path.with_name("whole.mov"), "-movflags", "+faststart").read_bytes()
    path.write_bytes(whole[: len(whole) - 100])


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        (lambda path: path.unlink(), "no such video"),
        (lambda path: path.write_bytes(path.read_bytes()[:500]), "damaged"),
        (cut_off_its_end, "truncated"),
        (lambda path: write_video(path, 0.1, size=(4112, 32)), "4112x32, over the limit"),
        (lambda path: write_video(path, size=(320, 180)), "is 320x180, but .* 320x240.* 4:3 stream"),
    ],
)
def test_a_bad_video_is_refused_with_nothing_else_printed(tmp_path, capfd, damage, advice):
    damage(write_recording(tmp_path) / "cam2.mp4")
    with pytest.raises(InputError, match=f"cam2.mp4: .*{advice}"):
        Recording(tmp_path)
    assert capfd.readouterr() == ("", "")


def test_a_loop_starts_again_until_it_is_stopped(tmp_path):
    stop = threading.Event()
    loop = Recording(write_recording(tmp_path, seconds=0.2)).loop(stop)
    assert [frame_number(frames[0].image) for frames in itertools.islice(loop, 5)] == [0, 1, 2, 0, 1]
    stop.set()
    assert list(loop) == []


@pytest.mark.parametrize("time_s", ["1e308", "1767225612.4"])
def test_an_absurd_time_of_arrival_is_refused(tmp_path, time_s):
    (write_recording(tmp_path) / "arrivals.csv").write_text(f"camera,time_s\ncam1,0\ncam1,{time_s}\n")
    with pytest.raises(InputError, match=r"arrivals.csv: line 3: time_s .* over a week"):
        Recording(tmp_path)


def test_arrivals_that_end_early_are_named(tmp_path, caplog):
    (write_recording(tmp_path, seconds=2) / "arrivals.csv").write_text("camera,time_s\ncam1,0\ncam1,0.1\n")
    assert len(numbers(tmp_path, 0)) == 2
    assert "only 2 of the 30 frames of cam1.mp4" in caplog.text


def test_samples_are_some_of_the_frames_of_the_ticks(tmp_path):
    recording = Recording(write_recording(tmp_path))
    every_third = [frames for _, _, frames in recording.ticks()][::3]
    for sample, tick in zip(recording.samples(5), every_third, strict=True):
        for own, other in zip(sample, tick, strict=True):
            assert (own.camera, own.time_s) == (other.camera, pytest.approx(other.time_s, abs=1e-3))
            assert (own.image == other.image).all()
