"""Writing files whole or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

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
    if not path.parent.is_dir():
        raise FileNotFoundError(
            f"cannot write {path}: there is no folder {path.parent}. Create it first"
        )
    return path


def write(files: Mapping[Path, bytes]) -> None:
    """Write drafts beside the files, and move them into place only when all are complete."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            target = path.resolve()  # through a link, not over it
            draft = drafts[target] = target.with_name(f".{secrets.token_hex(8)}.draft")
            if target.exists():
                target.open("ab").close()  # moving a draft would ignore that a file is read-only
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        reason = f"cannot write {path}: {error.strerror}. Choose another name or folder"
        raise type(error)(reason) from None
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
