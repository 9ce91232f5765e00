"""The registry's downloads, against a server of the test's own."""

import hashlib
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch

import tfgeval
from tests.footage import MADE, REAL
from tfgeval.networks import download
from tfgeval.networks.registry import REGISTRY, Entry, Hub
from tfgeval.networks.weights import Weights, fill, load_state

CONTENT = b"weights"


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("TFGEVAL_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def served(tmp_path):
    folder = tmp_path / "site" / "maker" / "net" / "resolve" / "main"
    folder.mkdir(parents=True)
    (folder / "good.bin").write_bytes(CONTENT)
    (folder / "bad.bin").write_bytes(b"a login page")
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.fixture
def register(monkeypatch):
    def register(*sources):
        entry = Entry("net.bin", hashlib.sha256(CONTENT).hexdigest(), "MIT", "a test", sources)
        monkeypatch.setitem(REGISTRY, "net", entry)

    return register


def test_sources_are_tried_in_order_until_one_has_the_right_bytes(models, served, register, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", served)
    register(f"{served}/gone.bin", Hub("maker/net", "bad.bin"), Hub("maker/net", "good.bin"))
    assert Weights().path("net").read_bytes() == CONTENT
    assert [path.name for path in models.iterdir()] == ["net.bin"]


def test_wrong_bytes_are_never_kept(models, served, register):
    register(f"{served}/maker/net/resolve/main/bad.bin")
    with pytest.raises(tfgeval.InputError, match="wrong checksum"):
        Weights().path("net")
    assert not list(models.iterdir())


def test_a_host_that_does_not_answer_is_tried_once(models, register, monkeypatch):
    monkeypatch.setattr(download, "READ_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        register(f"{address}/a.bin", f"{address}/b.bin")
        weights = Weights()
        for _ in range(2):
            with pytest.raises(
                tfgeval.Unavailable, match=f"could not be downloaded from .*put it in {models}"
            ):
                weights.path("net")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_wrong_file_on_disk_stops_the_command_and_is_kept(models, cli):
    models.mkdir()
    (file := models / REGISTRY["alexnet"].file).write_bytes(CONTENT)
    status, _, err = cli("score", MADE, "--ref", REAL, "--metrics", "lpips")
    assert (status, file.exists()) == (2, True)
    assert "wrong checksum" in err
    assert "wrong checksum" in cli("models", "list")[1]


def test_without_weights_the_rest_still_runs(models, monkeypatch, cli):
    monkeypatch.setenv("TFGEVAL_OFFLINE", "1")
    metrics = tfgeval.score(MADE, REAL).metrics
    assert {name for name, metric in metrics.items() if metric.value is not None} == {"psnr", "ssim"}
    assert "tfgeval models fetch alexnet" in metrics["lpips"].reason
    assert "vgg_stride=25" in metrics["lpips_vgg"].signature
    assert "fid_tv" in metrics
    assert "lpips_vgg" not in tfgeval.score(MADE, REAL, protocol="paper").metrics
    assert cli("score", MADE, "--ref", REAL)[0] == 0
    assert cli("score", MADE, "--ref", REAL, "--metrics", "psnr,lpips")[0] == 2
    assert cli("check", MADE, "--ref", REAL)[0] == 0
    assert cli("models", "fetch", "alexnet")[0] == 2


def test_a_run_without_a_reference_asks_for_no_weights_that_need_one(models, monkeypatch):
    asked = []
    monkeypatch.setattr(download.Downloader, "fetch", lambda self, entry, target: asked.append(entry))
    result = tfgeval.score(MADE, metrics="lpips,fid")
    assert not asked
    assert "--ref" in result.metrics["fid"].reason


def test_a_user_s_file_goes_into_the_signature(tmp_path):
    (tmp_path / "mine.pth").write_bytes(CONTENT)
    result = tfgeval.score(MADE, metrics="lpips", weights={"alexnet": tmp_path / "mine.pth"})
    assert result.metrics["lpips"].signature.endswith(f"alexnet={hashlib.sha256(CONTENT).hexdigest()[:10]}")


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"weight": Toucher()}, tmp_path / "bad.pth")
    with pytest.raises(tfgeval.InputError, match="plain tensors"):
        load_state(tmp_path / "bad.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "state", [{"weight": torch.zeros(2, 2)}, {"weight": torch.zeros(3, 2), "bias": torch.zeros(3)}]
)
def test_another_network_s_checkpoint_is_refused(state):
    with pytest.raises(tfgeval.InputError, match="another network"):
        fill(torch.nn.Linear(2, 2), state, Path("other.pth"))
