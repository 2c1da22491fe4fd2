"""The file itself: safetensors, with our format's name, its version and a checksum."""

from __future__ import annotations

import os
import zlib
from pathlib import Path

import numpy as np

from autograd.interop import files

FORMAT, VERSION = "glassgrad", 2

Arrays = dict[str, np.ndarray]


def write(path: str | os.PathLike[str], text: str, arrays: Arrays) -> None:
    import safetensors.numpy

    metadata = {"format": FORMAT, "version": str(VERSION), "model": text}
    metadata["checksum"] = checksum(text, arrays)
    files.write({Path(path): safetensors.numpy.save(arrays, metadata)})


def checksum(text: str, arrays: Arrays) -> str:
    """The CRC-32 of the text, and then of each array's name and bytes, in order of name."""
    total = zlib.crc32(text.encode())
    for name in sorted(arrays):
        array = np.ascontiguousarray(arrays[name], arrays[name].dtype.newbyteorder("<"))
        total = zlib.crc32(array.ravel().data, zlib.crc32(name.encode(), total))
    return f"{total:08x}"


def read(path: str | os.PathLike[str]) -> tuple[int, str, Arrays]:
    """The version, the description of the model, and the arrays."""
    from safetensors import SafetensorError, safe_open

    open(path, "rb").close()  # Python's own error is the clearest for a missing file or a folder
    try:
        with safe_open(os.fspath(path), "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise ValueError(
                    f"{path} is a safetensors file, but nn.save did not write it, so it has no "
                    "architecture. Read its arrays with safetensors.numpy.load_file"
                )
            if metadata.get("version") not in [str(n + 1) for n in range(VERSION)]:
                raise ValueError(
                    f"{path} has format version {metadata.get('version')}, and this release reads "
                    f"up to version {VERSION}. Upgrade glassgrad"
                )
            keys = file.keys()
            text, arrays = metadata.get("model", ""), {key: file.get_tensor(key) for key in keys}
    except SafetensorError as error:
        raise ValueError(
            f"{path} is truncated, or is not a safetensors file ({error}). Copy it again, or save "
            "the model again with nn.save"
        ) from None
    unchecked = metadata["version"] == "1" and "checksum" not in metadata
    if not unchecked and metadata.get("checksum") != checksum(text, arrays):
        raise ValueError(
            f"{path} is damaged: it has changed since it was saved. Copy or save it again"
        )
    return int(metadata["version"]), text, arrays
