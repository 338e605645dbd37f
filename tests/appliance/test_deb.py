"""The package's life on a hub, from install to purge. Each test goes on from where the last one ended."""

import json
import re
import shutil
import time
from dataclasses import dataclass

import pytest

from appliance.accuracy import assert_same_accuracy
from appliance.builds import build_deb
from appliance.debian import SUITES, Machine, fresh_tree
from appliance.network import private_network
from testbed.running import stream_room, with_noise
from testbed.servers import PASSWORD, USERNAME, Broker, RtspServer, Subscriber, wait_for

pytestmark = pytest.mark.full

PATIENCE_S = 90
LAMP = '\n[[target]]\nname = "lamp"\nshape = "point"\ncenter_m = [0, 0, 2]\n'


@dataclass
class Home:
    machine: Machine
    packages: list[str]  # a first one and its upgrade, as the machine sees them
    broker: Broker
    subscriber: Subscriber

    def install(self, package):
        return self.machine.run(f"apt-get install --yes {package}")

    def write_room(self, more=""):
        room_file = (self.machine.root / "root/room.toml").read_text() + more
        (self.machine.root / "etc/roomgaze/room.toml").write_text(room_file)

    def settings(self):
        return {path.name: path.read_bytes() for path in (self.machine.root / "etc/roomgaze").iterdir()}

    def journal(self, *options):
        return self.machine.run(f"journalctl --sync; journalctl --unit roomgaze {' '.join(options)}")

    def next_state(self):
        """The first one from now on in which the hub sees the room's four people."""
        start = len(self.subscriber.heard("state"))

        def full():
            states = map(json.loads, self.subscriber.heard("state")[start:])
            return next(
                (each for each in states if each["sensing"] == "ok" and len(each["people"]) == 4), None
            )

        return wait_for(full, PATIENCE_S)

    def wait_for_a_new_process(self, old):
        machine = self.machine
        wait_for(lambda: machine.service("MainPID") not in ("0", old), PATIENCE_S)
        wait_for(lambda: machine.service("ActiveState") == "active", PATIENCE_S)


def prepare_settings(folder, recording, rtsp, broker):
    """What an installer brings. The broker's password is to come from a systemd credential."""
    shutil.copyfile(recording / "cameras.json", folder / "cameras.json")
    path = stream_room(recording, rtsp, broker, folder)
    text = re.sub(r"calibration = .*", 'calibration = "cameras.json"', path.read_text())
    path.write_text(
        text.replace("[mqtt]", f'[mqtt]\nusername = "{USERNAME}"\npassword_file = "broker-password"')
    )
    (folder / "secret").write_text(PASSWORD + "\n")
    (folder / "secret").chmod(0o600)


@pytest.fixture(scope="module", params=SUITES, ids=lambda release: f"debian{release}")
def home(request, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with fresh_tree(request.param, folder / "tree") as tree:
        packages = [f"/srv/{build_deb(tree / 'srv', request.param, 'amd64', each).name}" for each in (1, 2)]
        with (
            private_network(),
            Machine(tree) as machine,
            RtspServer(folder) as rtsp,
            Broker(folder, login=True) as broker,
            Subscriber(broker.port, login=True) as subscriber,
        ):
            recording = with_noise(data / "rooms/utrecht_stills/07", folder / "noisy")
            prepare_settings(tree / "root", recording, rtsp, broker)
            yield Home(machine, packages, broker, subscriber)


def test_with_no_room_file_it_is_enabled_and_waits_without_looping(home):
    assert "waits for /etc/roomgaze/room.toml" in home.install(home.packages[0])
    time.sleep(3)
    properties = ("UnitFileState", "ActiveState", "NRestarts")
    assert [home.machine.service(name) for name in properties] == ["enabled", "inactive", "0"]


def test_this_systemd_knows_every_setting_and_rates_it_safe(home):
    assert (
        home.machine.run("systemd-analyze verify --recursive-errors=no --man=no roomgaze.service 2>&1") == ""
    )
    print(home.machine.run("systemd-analyze security --threshold=20 roomgaze.service").splitlines()[-1])


def test_replay_is_as_accurate_as_here(home, data):
    assert_same_accuracy(data, home.machine.root, lambda path: home.machine.run(f"roomgaze replay {path}"))


def test_the_demo_runs(home):
    assert re.search(r"status +online", home.machine.run("roomgaze demo --seconds 3"))


def test_a_bad_room_file_is_named_once_and_not_retried(home):
    home.machine.run("echo '[rooom]' >/etc/roomgaze/room.toml; ! systemctl start roomgaze")
    time.sleep(3)
    assert (home.machine.service("ActiveState"), home.machine.service("NRestarts")) == ("failed", "0")
    assert home.journal().count('Did you mean "room"') == 1


def test_with_its_settings_it_is_ready_and_publishes(home):
    home.machine.run("""
        cp /root/room.toml /root/cameras.json /etc/roomgaze
        mkdir /etc/systemd/system/roomgaze.service.d
        printf '[Service]\\nLoadCredential=broker-password:/root/secret\\n' \\
            >/etc/systemd/system/roomgaze.service.d/override.conf
        systemctl daemon-reload
        systemctl restart roomgaze
    """)
    home.subscriber.wait_until("people", "4", PATIENCE_S)
    wait_for(lambda: "ok" in home.machine.service("StatusText"))
    print(home.machine.run("systemctl status roomgaze; grep VmHWM /proc/$(pidof -x roomgaze)/status"))


def test_it_is_not_root_and_leaks_no_password(home):
    process = f"/proc/{home.machine.service('MainPID')}"
    assert home.machine.run(f"stat --format %U {process}") == "roomgaze"
    assert re.search(r"Max core file size +0 +0 ", home.machine.run(f"cat {process}/limits"))
    assert "denied" in home.machine.run("! runuser -u nobody cat /etc/roomgaze/room.toml 2>&1")
    assert "ROOMGAZE_ROOM=lounge" in (journal := home.journal("--output export"))
    assert PASSWORD[:6] not in journal


def test_a_reload_adds_a_target_keeps_the_people_and_refuses_a_bad_file(home):
    process, people = home.machine.service("MainPID"), [each["id"] for each in home.next_state()["people"]]
    home.write_room(LAMP)
    home.machine.run("systemctl reload roomgaze")
    wait_for(lambda: home.subscriber.heard("target/lamp/viewers"))

    home.write_room(LAMP + "sise_m = [1, 1]\n")
    home.machine.run("systemctl reload roomgaze")
    wait_for(lambda: 'Did you mean "size_m"' in home.journal())
    home.write_room(LAMP)
    assert [each["id"] for each in home.next_state()["people"]] == people
    assert (home.machine.service("MainPID"), home.machine.service("ActiveState")) == (process, "active")


def test_the_watchdog_kills_a_frozen_hub_and_it_comes_back(home):
    process, start = home.machine.service("MainPID"), len(home.subscriber.heard("status"))
    home.machine.run(f"kill -STOP {process}")
    home.wait_for_a_new_process(process)
    home.next_state()
    assert "Watchdog timeout" in home.journal()
    assert home.subscriber.heard("status")[start:] == ["offline", "online"]


def test_a_second_failure_waits_longer_than_the_first(home):
    assert "keeps failing" not in home.journal()
    process = home.machine.service("MainPID")
    home.machine.run(f"kill -KILL {process}")
    home.wait_for_a_new_process(process)
    assert "keeps failing. Waiting 2 s." in home.journal()


def test_an_upgrade_restarts_it_and_keeps_the_settings(home):
    process, settings = home.machine.service("MainPID"), home.settings()
    home.install(home.packages[1])
    home.wait_for_a_new_process(process)
    home.next_state()
    assert "-2+deb" in home.machine.run("dpkg-query --show roomgaze")
    assert home.settings() == settings


def test_it_starts_after_a_power_cut_and_waits_for_the_broker(home):
    home.machine.cut_power()
    home.broker.stop()
    home.machine.boot()
    time.sleep(20)  # longer than the watchdog's patience
    assert (home.machine.service("ActiveState"), home.machine.service("NRestarts")) == ("active", "0")
    home.broker.start()
    home.next_state()


def test_removing_and_purging_leave_only_the_settings(home):
    settings = home.settings()
    home.machine.run("apt-get remove --yes roomgaze")
    home.subscriber.wait_until("status", "offline")
    assert home.machine.service("MainPID") == "0"
    assert home.settings() == settings
    home.machine.run("apt-get purge --yes roomgaze")
    left = home.machine.run("find /usr /var/lib /etc/systemd/system/*.wants -name 'roomgaze*'")
    assert (left, home.settings()) == ("", settings)
