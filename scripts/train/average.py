"""Writes the mean of some safetensors files, tensor by tensor: average.py OUT FILE..."""

import sys

from safetensors.numpy import load_file, save_file

if __name__ == "__main__":
    files = [load_file(path) for path in sys.argv[2:]]
    save_file(
        {name: sum((file[name] for file in files[1:]), first) / len(files) for name, first in files[0].items()},
        sys.argv[1],
    )
