"""The registry's downloads, against a server of the test's own."""

import hashlib
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub import constants

import tfgeval
from tests.footage import MADE, REAL
from tfgeval.networks import download, origins
from tfgeval.networks.origins import Hub
from tfgeval.networks.registry import REGISTRY, Part, WeightsFile
from tfgeval.networks.weights import Weights

CONTENT = b"weights"


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty models folder, on a machine where no other program has left weights."""
    monkeypatch.setenv("TFGEVAL_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(origins, "PAUSES", (0.01, 0.01))
    return tmp_path / "models"


@pytest.fixture
def site(models, monkeypatch):
    """A server that is also the Hub. It answers with each of `refusals` first, and notes who `asked`."""
    site = SimpleNamespace(files={"good.bin": CONTENT, "page.bin": b"<html>Log in"}, refusals=[], asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.headers)
            content = site.files.get(self.path.rpartition("/")[2], b"")
            self.send_response(site.refusals.pop() if site.refusals else 200 if content else 404)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(content)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    site.url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    yield site
    server.shutdown()
    server.server_close()


@pytest.fixture(params=["url", "hub"])
def place(request, site):
    return lambda name: Hub("maker/net", name) if request.param == "hub" else f"{site.url}/{name}"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def weights_from(*sources, **settings):
    return Weights(entries={"net": WeightsFile("net.bin", sha256(CONTENT), sources=sources)}, **settings)


def test_sources_are_tried_in_order_until_one_has_the_right_bytes(models, place):
    heard = []
    weights = weights_from(*map(place, ["gone.bin", "page.bin", "good.bin"]))
    weights.fetch(["net"], lambda *news: heard.append(news))
    assert weights.path("net").read_bytes() == CONTENT
    assert [path.name for path in models.iterdir()] == ["net.bin"]
    assert heard[-1] == ("Downloading net.bin", len(CONTENT), len(CONTENT))


def test_a_proxy_s_page_is_not_kept_and_ends_no_run(models, place):
    assert "wrong checksum" in weights_from(place("page.bin")).why_not("net")
    assert not list(models.iterdir())


def test_a_busy_server_is_asked_again_but_not_for_ever(site, place):
    site.refusals = [429] * 3
    assert "429" in weights_from(place("good.bin")).why_not("net")
    site.refusals = [429, 503]
    assert weights_from(place("good.bin")).has("net")


def test_the_token_goes_to_the_hub_alone_and_nothing_describes_the_machine(site):
    assert weights_from(f"{site.url}/gone.bin", Hub("maker/net", "good.bin")).has("net")
    assert [headers["Authorization"] for headers in site.asked] == [None, "Bearer made-up"]
    assert "torch" not in str(site.asked[1])


def test_the_hub_is_not_asked_in_its_offline_mode(site, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in weights_from(Hub("maker/net", "good.bin")).why_not("net")
    assert not site.asked


@pytest.mark.parametrize("online", [True, False])
def test_torch_s_copy_is_used_if_it_is_the_right_one(site, models, tmp_path, online):
    (copy := tmp_path / "torch/hub/checkpoints/net.bin").parent.mkdir(parents=True)
    copy.write_bytes(b"cut sh")
    assert not weights_from(download=online).has("net")
    copy.write_bytes(CONTENT)
    found = weights_from(f"{site.url}/good.bin", download=online).path("net")
    assert (found, found.read_bytes(), site.asked) == (models / "net.bin" if online else copy, CONTENT, [])


def test_only_the_tensors_that_are_used_are_downloaded(site, models):
    used = {"features.0": np.arange(400_000, dtype=np.float32)}
    site.files["whole.bin"] = whole = safetensors.numpy.save(used | {"head": np.zeros(10**6, np.float32)})
    header = b'{"features.0":{"dtype":"F32","shape":[400000],"data_offsets":[0,1600000]}}'
    start = len(header).to_bytes(8, "little") + header + used["features.0"].tobytes()
    sources = (Hub("maker/net", "page.bin"), Hub("maker/net", "whole.bin"))
    entry = WeightsFile(
        "whole.bin", sha256(whole), sources=sources, part=Part("features.", "start", sha256(start))
    )
    for online in (True, False):
        weights = Weights(download=online, entries={"net": entry})
        np.testing.assert_equal(safetensors.numpy.load_file(weights.path("net")), used)
        assert weights.checksum("net") == sha256(whole)


def test_a_name_of_the_registry_cannot_get_other_weights():
    with pytest.raises(tfgeval.InputError, match="tfgeval's own"):
        Weights(entries={"vgg16": replace(REGISTRY["vgg16"], sha256="0" * 64)})


def test_a_host_that_does_not_answer_is_tried_once(models, monkeypatch):
    monkeypatch.setattr(origins, "READ_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        weights = weights_from(f"{address}/a.bin", f"{address}/b.bin")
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
