import ssl

import pytest

from certificates import certify, tls_broker
from roomgaze.config import Mqtt
from roomgaze.mqtt.session import BrokerError, Session
from testbed.servers import HOST, PASSWORD, USERNAME, Broker, free_port, wait_for


def echo(port, **settings):
    """What comes back of a message to oneself."""
    heard = []
    session = Session(Mqtt(host=HOST, port=port, **settings), "test", ["echo"], heard.append)
    session.publish("echo", "hello")
    wait_for(lambda: heard and session.idle)
    session.close()
    return heard[0].payload


def tls(folder, **others):
    files = {"ca_file": "ca.crt", "cert_file": "hub.crt", "key_file": "hub.key"} | others
    return {"tls": True} | {key: folder / name for key, name in files.items() if name}


def test_a_login_is_used_and_a_refusal_does_not_repeat_it(tmp_path):
    with Broker(tmp_path, login=True) as broker:
        assert echo(broker.port, username=USERNAME, password=PASSWORD) == b"hello"
        with pytest.raises(BrokerError, match="Check the username and password") as error:
            echo(broker.port, username=USERNAME, password="hunter2")
    assert "hunter2" not in str(error.value)


def test_a_broker_that_is_not_there_is_named():
    with pytest.raises(BrokerError, match="no answer"):
        echo(free_port())


def test_a_client_certificate_is_a_login(tmp_path):
    with tls_broker(tmp_path) as broker:
        assert echo(broker.port, **tls(tmp_path)) == b"hello"
        with pytest.raises(BrokerError, match="cert_file"):
            echo(broker.port, **tls(tmp_path, cert_file=None, key_file=None))


@pytest.mark.parametrize(("ca_file", "address"), [(None, HOST), ("other.crt", HOST), ("ca.crt", "192.0.2.1")])
def test_a_broker_with_a_strangers_or_another_hosts_certificate_is_not_trusted(tmp_path, ca_file, address):
    certify(tmp_path, "other")
    with tls_broker(tmp_path, address) as broker, pytest.raises(BrokerError, match="is not trusted"):
        echo(broker.port, **tls(tmp_path, ca_file=ca_file))


def test_tls_on_one_side_only_is_named(tmp_path, broker):
    with pytest.raises(BrokerError, match="TLS failed"):
        echo(broker.port, tls=True)
    with tls_broker(tmp_path) as secure, pytest.raises(BrokerError, match="Check port, tls"):
        echo(secure.port)


def test_an_authority_with_no_key_usage_is_trusted_also_by_python_3_13(tmp_path, monkeypatch):
    def strict(**files):
        context = usual(**files)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    usual = ssl.create_default_context
    monkeypatch.setattr(ssl, "create_default_context", strict)
    with tls_broker(tmp_path) as broker:
        assert echo(broker.port, **tls(tmp_path)) == b"hello"
