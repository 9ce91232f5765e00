"""Names for the arrays that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[np.uint8]
"""Height x width x 3, RGB."""
Arrays = dict[str, Array]
"""What a feature holds: named arrays of numbers, booleans or text, never of objects."""
