"""The package on servers that stay: tokens, TLS and lost connections."""

import os
import subprocess
import threading

import pytest
from jobs import BAR, ENDLESS, await_training

import pinnion
from pinnion import _endpoint


def find(address, **given):
    """Settles an endpoint, and connects to nothing."""
    return _endpoint.find(
        address, **dict.fromkeys(["token", "token_file", "tls_ca", "plaintext"]) | given
    )


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.0.1", "LocalHost", "[::1]"])
def test_loopback_is_plain(host):
    assert not find(f"{host}:1", token="t").uses_tls


@pytest.mark.parametrize("host", ["lab.test", "127.0.0.1.lab.test", "localhost.test", "192.0.2.1"])
def test_another_machine_gets_tls_and_never_the_local_token(host, tmp_path, monkeypatch):
    (tmp_path / "pinnion").mkdir()
    (tmp_path / "pinnion/token").write_text("\ufeffsecret\r\n")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert find("localhost:1").token == "secret"
    assert "secret" not in repr(find("localhost:1"))
    with pytest.raises(pinnion.AccessDenied, match="set PINNION_TOKEN"):
        find(f"{host}:1")
    monkeypatch.setenv("PINNION_PLAINTEXT", "false")
    assert find(f"{host}:1", token="t").uses_tls
    assert not find(f"{host}:1", token="t", plaintext=True).uses_tls


def test_an_address_with_no_server_fails_at_once(tmp_path):
    with pytest.raises(pinnion.Unavailable, match="no answer from a server at unix:"):
        pinnion.connect(f"unix:{tmp_path}/none", token="t")


def test_tls_and_tokens(serve, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    _, address = serve(f"--tls-cert={certificate}", f"--tls-key={key}", state=tmp_path)
    token_file = tmp_path / "pinnion/token"

    with pytest.raises(pinnion.Unavailable, match="give tls_ca"):
        pinnion.connect(address, token_file=token_file)
    with pytest.raises(pinnion.AccessDenied, match="refused the token"):
        pinnion.connect(address, token="0" * 32, tls_ca=certificate)
    with pytest.raises(pinnion.BadInput, match="holds no certificate"):
        pinnion.connect(address, token_file=token_file, tls_ca=token_file)
    with pinnion.connect(address, token_file=token_file, tls_ca=certificate) as server:
        assert server.solve(**BAR, label="mine")(0.5) == pytest.approx(1 / 8)
        (job,) = server.jobs(label="mine", state="succeeded")
        assert server.job(job.id).result()(0.5) == pytest.approx(1 / 8)
        assert not list(server.jobs(state="failed"))


def test_a_watcher_misses_and_repeats_nothing_across_a_restart(serve, monkeypatch):
    listen = f"unix-abstract:pinnion-test-{os.getpid()}"
    process, _ = serve(listen=listen)
    monkeypatch.setenv("PINNION_SERVER", listen)
    monkeypatch.setenv("XDG_STATE_HOME", str(process.state))
    job = pinnion.submit(**ENDLESS)
    seen = []
    watcher = threading.Thread(target=lambda: seen.extend(job.events()), daemon=True)
    watcher.start()
    await_training(job)

    process.terminate()
    process.wait()
    serve(listen=listen)
    job.cancel()
    watcher.join()
    assert [event.number for event in seen] == list(range(1, len(seen) + 1))
    assert seen[-1].job.id == job.id
    assert job.state == "cancelled"
