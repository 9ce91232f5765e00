"""Scene cuts by the rule of PySceneDetect's `ContentDetector`, at which SyncNet's face tracks end."""

import numpy as np

from tfgeval.arrays import Array, Image

THRESHOLD = 27.0
SHORTEST_SCENE = 15
LONGEST_SIDE = 256
_OPENCV_RANGES = np.array([180 / 255, 1, 1])


class CutFinder:
    """Give it a clip's frames in order."""

    def __init__(self) -> None:
        self._previous: Array | None = None
        self._calm = 0

    def starts_scene(self, image: Image) -> bool:
        """Whether the picture changes abruptly here, for the first time in a while."""
        abrupt = self.change(image) >= THRESHOLD
        cut = abrupt and self._calm >= SHORTEST_SCENE
        self._calm = 1 if abrupt else self._calm + 1
        return cut

    def change(self, image: Image) -> float:
        """The mean absolute change in hue, saturation and value since the frame before."""
        import PIL.Image

        from tfgeval.networks.sampling import resize_region

        height, width = image.shape[:2]
        factor = min(LONGEST_SIDE / max(height, width), 1)
        size = max(round(width * factor), 1), max(round(height * factor), 1)
        small = PIL.Image.fromarray(resize_region(image, (0, 0, width, height), size))
        previous, self._previous = self._previous, np.asarray(small.convert("HSV"), np.int16)
        if previous is None:
            return 0.0
        steps = np.abs(self._previous - previous).mean(axis=0).mean(axis=0)
        return float(np.mean(steps * _OPENCV_RANGES))
