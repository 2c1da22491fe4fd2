"""Where a picture may be saved."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from autograd.interop import files
from viz.wording.notation import listed

Where = str | os.PathLike[str]


def checked_path(where: Where, suffixes: Sequence[str]) -> Path:
    """A path that names a known format in a folder that exists, checked before any slow work."""
    path = Path(where).expanduser()
    if path.suffix.lower() not in suffixes:
        raise ValueError(
            f"cannot tell the format of {str(path)!r} from its ending. "
            f"The choices are {listed(suffixes, len(suffixes))}"
        )
    files.check_folder(path)
    return path
