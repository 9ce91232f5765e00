"""GPUs, as far as they can be tested without one: a made-up driver, and the GPU's code on torch's CPU."""

import numpy as np
import pytest

import tfgeval
from tests.footage import save_frames
from tfgeval.networks import backends, lpips, network, on_cpu
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

torch = pytest.importorskip("torch")
on_torch = pytest.importorskip("tfgeval.networks.on_torch")
ALEX = lpips.NETWORKS["alex"]
PICTURES = np.random.default_rng(0).integers(0, 256, (2, 5, 40, 48, 3), np.uint8)


@pytest.fixture
def gpu(monkeypatch):
    """`gpu(error)` makes up a GPU whose first operation raises that. With None it works, on the CPU."""

    def gpu(error, count=1):
        def ones(*shape, device):
            if error:
                raise error
            return torch.full(shape, 1.0)

        monkeypatch.setattr(backends, "_driver_count", lambda: count)
        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda name: f"Card at {name}")

    return gpu


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        (
            RuntimeError("CUDA error: no kernel image is available\nMore"),
            r"image is available\)\. .*pytorch.org",
        ),
        (AssertionError("Torch not compiled with CUDA enabled"), "not compiled .*pytorch.org"),
        (RuntimeError("CUDA error: out of memory"), "Free some"),
    ],
)
def test_a_gpu_that_was_asked_for_must_work(gpu, error, cure):
    gpu(error)
    with pytest.raises(tfgeval.InputError, match=cure):
        Runtime(device="cuda")


def test_a_gpu_without_torch_gives_the_cpu_s_scores_and_the_cure(gpu, alexnet, monkeypatch, tmp_path, cli):
    gpu(None)
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    made, real = (save_frames(tmp_path / name, side) for name, side in zip("ab", PICTURES, strict=True))
    arguments = "--metrics", "lpips", "--weights", f"alexnet={alexnet}", "--no-cache"
    status, out, err = cli("score", made, "--ref", real, *arguments)
    assert status == 0 and "on CPU" in out
    assert "pip install '.[gpu]'" in " ".join((out + err).split())


def test_each_worker_takes_its_own_gpu(gpu, monkeypatch):
    gpu(None, count=2)
    monkeypatch.setenv("TFGEVAL_GPU", "1")
    runtime = Runtime()
    assert (runtime.device, runtime.device_label, runtime.notices) == ("cuda:1", "Card at cuda:1", [])
    assert Runtime(device="cuda:0").device == "cuda:0"
    with pytest.raises(tfgeval.InputError, match="no such GPU"):
        Runtime(device="cuda:2")


def test_a_login_node_without_a_gpu_may_ask_a_cluster_for_one(gpu, tmp_path):
    from tfgeval.engine.run import Engine
    from tfgeval.store import Store

    gpu(None, count=0)
    with Engine(Weights(), Store(tmp_path), "cuda", scheduler="never-asked") as engine:
        assert engine._device == "cuda"
    with pytest.raises(tfgeval.InputError, match="no such GPU"):
        Engine(Weights(), Store(tmp_path), "cuda")


def test_a_batch_that_runs_out_of_memory_is_halved(alexnet, monkeypatch):
    batches, items, sizes = on_torch.Batches(ALEX, alexnet, "cpu"), list(zip(*PICTURES, strict=True)), []

    def run_in(room):
        def run(batch):
            sizes.append(len(batch))
            if len(batch) > room:
                raise torch.OutOfMemoryError
            return on_torch.Batches._run(batches, batch)

        monkeypatch.setattr(batches, "_run", run)
        return batches(items)

    session = on_cpu.load(ALEX, alexnet)
    for maps, item in zip(run_in(2), items, strict=True):
        np.testing.assert_allclose(maps[-1], session(item)[-1], rtol=1e-3)
    assert sizes == [5, 2, 2, 1]
    with pytest.raises(tfgeval.Unavailable, match="--device cpu"):
        run_in(0)


def test_the_caller_s_precision_is_set_aside_and_given_back(alexnet, request):
    batches, item, seen = on_torch.Batches(ALEX, alexnet, "cpu"), PICTURES[:, 0], []
    (exact,) = batches([item])
    flags = torch.backends.cuda.matmul, torch.backends.cudnn.conv
    torch.backends.cuda.matmul.allow_tf32 = True
    request.addfinalizer(lambda: setattr(flags[0], "allow_tf32", False))
    batches._module.register_forward_pre_hook(lambda *_: seen.extend(flag.fp32_precision for flag in flags))
    with torch.autocast("cpu"):
        np.testing.assert_equal(batches([item]), [exact])
    assert seen == ["ieee", "ieee"]
    assert torch.backends.cuda.matmul.allow_tf32 and torch.backends.cudnn.allow_tf32


@pytest.mark.parametrize("graph", sorted(path.stem for path in network.GRAPHS.glob("*.onnx")))
def test_every_graph_keeps_its_tensors_on_the_device(graph, monkeypatch):
    """torch's `meta` device holds shapes and no numbers. Like a GPU, it refuses to mix with the CPU."""
    monkeypatch.setattr(
        network, "read_tensors", lambda _, shapes: {n: np.empty(s, "f4") for n, s in shapes.items()}
    )
    loaded = network.Network(graph, "")
    inputs = [network.shape_of(value) for value in loaded.load(None)[0].graph.input]
    items = [
        torch.empty(2, *(side or 4000 // len(shape) for side in shape), device="meta") for shape in inputs
    ]
    outputs = torch.vmap(on_torch.GraphModule(loaded, None).to("meta"))(*items)
    assert {(output.device.type, *output.shape[:2]) for output in outputs} == {("meta", 2, 1)}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_lpips_as_a_loss_has_the_package_s_values_and_gradients(alexnet):
    package = pytest.importorskip("lpips").LPIPS(pnet_rand=True, verbose=False)
    state = pytest.importorskip("safetensors.torch").load_file(alexnet)
    package.net.load_state_dict(
        {n: state["features." + n.partition(".")[2]] for n in package.net.state_dict()}
    )
    made, real = (torch.from_numpy(PICTURES).permute(0, 1, 4, 2, 3) / 127.5 - 1).unbind()
    made.requires_grad_()
    losses = [module(made, real).flatten() for module in (lpips.lpips_module("alex", alexnet), package)]
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(
        *(torch.autograd.grad(loss.sum(), made) for loss in losses), atol=1e-7, rtol=1e-3
    )
