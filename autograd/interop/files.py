"""Writing files whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(
            f"cannot write {path}: there is no folder {path.parent}. Create it first"
        )


def write(files: Mapping[Path, bytes]) -> None:
    """Write drafts beside the files, and move them into place only when all are complete."""
    for path in files:
        check_folder(path)
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            target = path.resolve()  # through a link, not over it
            draft = drafts[target] = target.with_name(f".{os.urandom(8).hex()}.draft")
            if target.exists():
                target.open("ab").close()  # moving a draft would ignore that a file is read-only
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        reason = f"cannot write {path}: {error.strerror or error}. Choose another name or folder"
        raise type(error)(reason) from None
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
