"""The one step that DINOv2 and wav2vec2 share, in a form whose graph holds no arithmetic on shapes."""

from torch import Tensor

HEAD_WIDTH = 64


def attend(query: Tensor, key: Tensor, value: Tensor, width: int) -> Tensor:
    """Each is 1 x tokens x `width`."""
    query, key, value = (part.reshape(-1, width // HEAD_WIDTH, HEAD_WIDTH) for part in (query, key, value))
    shares = (query.transpose(0, 1) @ key.permute(1, 2, 0) * HEAD_WIDTH**-0.5).softmax(-1)
    return (shares @ value.transpose(0, 1)).transpose(0, 1).reshape(1, -1, width)
