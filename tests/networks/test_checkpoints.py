"""Checkpoints read without torch, against what torch saved."""

import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tfgeval.errors import InputError
from tfgeval.networks.checkpoints import read_tensors

torch = pytest.importorskip("torch")
FORMATS = pytest.mark.parametrize("zipped", [True, False])


def saved(state, path, zipped=True):
    torch.save(state, path, _use_new_zipfile_serialization=zipped)
    return path


def assert_read(path, state):
    expected = {name: tensor.detach().float().numpy() for name, tensor in state.items()}
    np.testing.assert_equal(
        read_tensors(path, {name: array.shape for name, array in expected.items()}), expected
    )


@FORMATS
def test_every_layout_and_type(tmp_path, zipped):
    torch.manual_seed(0)
    whole = torch.randn(4, 5, 6)
    state = torch.nn.BatchNorm1d(3).state_dict()
    state.update(whole=whole, view=whole.permute(2, 0, 1)[1::2, 2:], parameter=torch.nn.Parameter(whole + 1))
    state.update(half=whole.half(), double=whole.double(), brain=whole.bfloat16())
    assert_read(saved(state, tmp_path / "net.pth.tar", zipped), state)


def test_safetensors(tmp_path):
    from safetensors.torch import save_file

    state = {"plain": torch.arange(6.0).view(2, 3), "brain": torch.arange(4).bfloat16()}
    save_file(state, tmp_path / "net.safetensors")
    assert_read(tmp_path / "net.safetensors", state)


@pytest.mark.parametrize("rebuilt", [True, False])
def test_what_python_2_and_the_first_releases_of_torch_saved_from_a_gpu(tmp_path, rebuilt):
    """In pickle's own opcodes: four numbers from the second of a view that starts at the third."""
    storage = b"(U\x07storagectorch.cuda\nFloatStorage\nU\x011U\x06cuda:0K\x08(U\x012K\x02K\x06ttQ"
    place = b"(" + storage + b"K\x01(K\x02K\x02t(K\x02K\x01tt"
    tensor = (
        b"ctorch._utils\n_rebuild_tensor\n" + place + b"R"
        if rebuilt
        else b"ctorch.cuda\nFloatTensor\n)R" + place + b"b"
    )
    state = b"\x80\x02ccollections\nOrderedDict\n]](U\x01w" + tensor + b"ea\x85R."
    start = b"".join(pickle.dumps(part, 2) for part in (0x1950A86A20F9469CFC6C, 1001, {}))
    numbers = (8).to_bytes(8, "little") + np.arange(8, dtype="<f4").tobytes()
    (path := tmp_path / "old.model").write_bytes(start + state + pickle.dumps(["1"], 2) + numbers)
    assert_read(path, {"w": torch.tensor([[3.0, 4], [5, 6]])})


@FORMATS
def test_a_checkpoint_cannot_run_code(tmp_path, zipped):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(InputError, match="plain tensors"):
        read_tensors(saved({"weight": Toucher()}, tmp_path / "bad.pth", zipped), {"weight": ()})
    assert not (tmp_path / "ran").exists()


@FORMATS
@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_a_file_that_is_cut_short_is_refused(tmp_path, zipped, share):
    whole = saved({"weight": torch.zeros(1000)}, tmp_path / "net.pth", zipped).read_bytes()
    (tmp_path / "net.pth").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match="plain tensors"):
        read_tensors(tmp_path / "net.pth", {"weight": (1000,)})


@pytest.mark.parametrize("kept", [0, 8])
def test_a_tensor_cannot_reach_past_its_numbers(tmp_path, kept):
    with (
        zipfile.ZipFile(saved({"weight": torch.zeros(9)}, tmp_path / "net.pth")) as whole,
        zipfile.ZipFile(tmp_path / "short.pth", "w") as short,
    ):
        for name in whole.namelist():
            short.writestr(name, whole.read(name)[: kept if name.endswith("data/0") else None])
    with pytest.raises(InputError, match="plain tensors"):
        read_tensors(tmp_path / "short.pth", {"weight": (9,)})


@pytest.mark.parametrize("shapes", [{"weight": (2, 3)}, {"weight": (3, 2), "bias": (3,)}])
def test_another_network_s_checkpoint_is_refused(tmp_path, shapes):
    with pytest.raises(InputError, match="another network"):
        read_tensors(saved({"weight": torch.zeros(3, 2)}, tmp_path / "other.pth"), shapes)
