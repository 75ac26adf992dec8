"""Writes the mean of some safetensors files, with the first one's tensors and metadata: average.py OUT FILE..."""

import json
import sys

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

if __name__ == "__main__":
    files = [load_file(path) for path in sys.argv[2:]]
    means = {name: np.asarray(np.mean([file[name] for file in files], axis=0, dtype="f")) for name in files[0]}
    metadata = safe_open(sys.argv[2], "numpy").metadata() or {}
    if "sfd" in metadata:
        # The checksum is that of the first file's tensors.
        metadata["sfd"] = json.dumps({k: v for k, v in json.loads(metadata["sfd"]).items() if k != "checksum"})
    save_file(means, sys.argv[1], metadata)
