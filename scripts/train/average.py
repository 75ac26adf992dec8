"""Writes the mean of some safetensors files, with the first one's tensors and metadata: average.py OUT FILE..."""

import sys

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

if __name__ == "__main__":
    files = [load_file(path) for path in sys.argv[2:]]
    means = {name: np.mean([file[name] for file in files], axis=0, dtype=np.float32) for name in files[0]}
    save_file(means, sys.argv[1], safe_open(sys.argv[2], "numpy").metadata())
