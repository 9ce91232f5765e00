"""Where to zoom on the mouth."""

from tfgeval.arrays import Image
from tfgeval.networks.weights import Weights

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture."""

ZOOM_SHAPE = 16 / 9
FACE_SHARE = 0.9
"""Of the face's width. The zoom stands still, so that it adds no motion, and the head needs room in it."""
_MOUTH_POINT = 3


class MouthFinder:
    """Uses the face detector if scoring has put it on disk. A report downloads nothing."""

    def __init__(self) -> None:
        from tfgeval.networks.face_detector import WEIGHTS, FaceDetector

        weights = Weights(download=False)
        self._detector = FaceDetector(weights) if all(map(weights.on_disk, WEIGHTS)) else None

    def box(self, picture: Image, number: int | None) -> Box | None:
        """Around the mouth of the largest face, or of the one that `number` counts from the left."""
        faces = self._detector.detect(picture) if self._detector else []
        if number:
            faces = sorted(faces, key=lambda face: face.box[0])[number - 1 :]
        if not faces:
            return None
        height, width = picture.shape[:2]
        x, y = faces[0].points[_MOUTH_POINT].tolist()
        across = min(FACE_SHARE * (faces[0].box[2] - faces[0].box[0]), width, height * ZOOM_SHAPE)
        left, right = _span(x / width, across / width)
        top, bottom = _span(y / height, across / ZOOM_SHAPE / height)
        return left, top, right, bottom


def _span(centre: float, length: float) -> tuple[float, float]:
    start = max(min(centre - length / 2, 1 - length), 0)
    return start, min(start + length, 1)
