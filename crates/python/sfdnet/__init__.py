"""Find creases, corners and curves in point clouds, with NumPy in and out."""

import atexit

from ._compare import Comparison, compare
from ._complete import Completion, complete
from ._detector import Detection, Detector, curves, detect, faces, lgd
from ._faces import Curve, Face, Fillet, Hole, Segmentation, Wireframe
from ._features import (
    AmbiguousPoseError,
    Keypoints,
    Pose,
    Registration,
    describe,
    harris,
    iss,
    locate,
    normals,
    recognise,
    register,
)
from ._files import Cloud, read, write
from ._native import VERSION as __version__
from ._native import discard_unfinished as _discard_unfinished
from ._research import Dataset, Metrics, evaluate
from ._solid import Solid, solid
from ._tiles import curves_tiles, detect_tiles, faces_tiles

# After Ctrl-C a `write` goes on in the background, and would be cut off when Python ends.
atexit.register(_discard_unfinished)

__all__ = [
    "AmbiguousPoseError",
    "Cloud",
    "Comparison",
    "Completion",
    "Curve",
    "Dataset",
    "Detection",
    "Detector",
    "Face",
    "Fillet",
    "Hole",
    "Keypoints",
    "Metrics",
    "Pose",
    "Registration",
    "Segmentation",
    "Solid",
    "Wireframe",
    "__version__",
    "compare",
    "complete",
    "curves",
    "curves_tiles",
    "describe",
    "detect",
    "detect_tiles",
    "evaluate",
    "faces",
    "faces_tiles",
    "harris",
    "iss",
    "lgd",
    "locate",
    "normals",
    "read",
    "recognise",
    "register",
    "solid",
    "write",
]
