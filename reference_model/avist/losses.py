"""The terms of Eq. 10 to 12, and three regularisers. All are means."""

from torch import Tensor, nn

from reference_model.avist.volume import Rendering

ENTROPY_WEIGHT = 1e-4
ATTENTION_WEIGHT = 5e-5
NEARLY_CLEAR = 1e-5


def depth_loss(rendering: Rendering, labels: Tensor, scale: Tensor) -> Tensor:
    """Eq. 10, over the rays that have a label. One that meets nothing adds nothing."""
    assert rendering.shape
    depth, labelled = rendering.shape.depth, (labels != 0) & (rendering.opacity > 0)
    return ((scale * depth - labels) * labelled).square().sum() / (labels != 0).sum().clamp(min=1)


def regularisers(rendering: Rendering, on_face: Tensor, thinness: float) -> Tensor:
    """Rays should be clear or opaque, a surface thin, and the sound should move nothing but the face."""
    opacity = rendering.opacity.clamp(NEARLY_CLEAR, 1 - NEARLY_CLEAR)
    entropy = -(opacity * opacity.log2() + (1 - opacity) * (1 - opacity).log2())
    assert rendering.shape
    stray = rendering.shape.audio_attention * ~on_face
    return (ENTROPY_WEIGHT * entropy + ATTENTION_WEIGHT * stray + thinness * rendering.shape.spread).mean()


class PatchLoss:
    def __init__(self, lpips: nn.Module) -> None:
        self.lpips = lpips

    def __call__(self, rendered: Tensor, real: Tensor, side: int) -> Tensor:
        """LPIPS of the square that the first rays make."""
        pair = (rays[: side * side].T.reshape(1, 3, side, side) * 2 - 1 for rays in (rendered, real))
        return self.lpips(*pair).mean()
