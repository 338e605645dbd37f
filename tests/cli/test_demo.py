import asyncio
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from roomgaze.commands.demo import embedded_broker
from roomgaze.core.errors import InputError
from testbed.running import refusal, roomgaze, started
from testbed.servers import HOST, Subscriber, free_port, program, wait_for


def read_until(demo, word):
    return next(line for line in demo.stdout if word in line)


def test_the_demo_can_be_heard_from_another_terminal_and_stops_cleanly():
    with started("demo", "--seconds", "30") as demo:
        port, root = re.search(r"-p (\d+) -v -t '(.+)#'", read_until(demo, "mosquitto_sub")).groups()
        with Subscriber(int(port), root) as subscriber:
            assert "target=" in read_until(demo, "focus_started")
            wait_for(lambda: subscriber.heard("people"))
            demo.terminate()
            rest = demo.stdout.read()
        assert demo.wait(20) == 0
        assert all(line.startswith("INFO ") for line in demo.stderr)
    assert "reason=shutdown" in rest
    assert rest.split()[-2:] == ["status", "offline"]


def test_the_demo_uses_a_named_broker_for_the_given_time(broker):
    result = roomgaze("demo", "--seconds", "3", "--broker", f"{HOST}:{broker.port}")
    assert result.returncode == 0
    assert f"-p {broker.port} " in result.stdout
    assert re.findall(r" s  status +(\w+)", result.stdout) == ["online", "offline"]


def test_a_closed_pipe_ends_the_demo_quietly():
    with started("demo") as demo:
        read_until(demo, "online")
        demo.stdout.close()
        demo.wait(30)
        assert all(line.startswith("INFO ") for line in demo.stderr)


def test_a_broker_that_never_answers_is_an_error():
    result = roomgaze("demo", "--seconds", "1", "--broker", f"{HOST}:{free_port()}")
    assert result.returncode == 1
    assert "did not answer" in result.stderr


def test_a_broker_that_is_no_address_is_refused():
    assert "Give HOST:PORT" in refusal("demo", "--broker", f"{HOST}:mqtt")


def test_without_its_extra_the_demo_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "amqtt.broker", None)
    with pytest.raises(InputError, match=r"roomgaze\[demo\]"):
        asyncio.run(embedded_broker().__aenter__())


@pytest.mark.timeout(60)
def test_the_embedded_broker_hangs_up_on_a_client_that_keeps_talking():
    connect, ping = b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x3c\x00\x01x", b"\xc0\x00"
    answers = []

    def talk(port):
        with socket.create_connection((HOST, port)) as link, suppress(OSError):
            link.sendall(connect)
            while answer := link.recv(4):
                answers.append(answer)
                link.sendall(ping)

    async def serve():
        async with embedded_broker() as broker:
            (client := threading.Thread(target=talk, args=[broker.port], daemon=True)).start()
            await asyncio.to_thread(wait_for, lambda: len(answers) > 100)
        return client

    for _ in range(5):  # the broker's shutdown hangs only if a ping arrives at the wrong moment
        answers.clear()
        start_s, client = time.monotonic(), asyncio.run(serve())
        assert time.monotonic() - start_s < 15
        client.join(10)
        assert not client.is_alive()


@pytest.mark.parametrize("qos", ["0", "1"])
def test_the_embedded_broker_passes_on_what_mosquitto_pub_says(qos):
    def talk(port):
        with Subscriber(port) as subscriber:
            command = [program("mosquitto_pub"), "-h", HOST, "-p", str(port), "-q", qos]
            for number in map(str, range(10)):
                subprocess.run([*command, "-t", "roomgaze/lounge/x", "-m", number], check=True, timeout=20)
                subscriber.wait_until("x", number, 10)
            return subscriber.heard("x")

    async def serve():
        async with embedded_broker() as broker:
            return await asyncio.to_thread(talk, broker.port)

    assert asyncio.run(serve()) == list("0123456789")
