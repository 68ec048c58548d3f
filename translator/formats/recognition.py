"""Tells by name and by first bytes what a file is: a program, weights, or only a pointer to either."""

import json
import os
import re
from pathlib import Path

from pirtool.ops.core.errors import InputError

_MODEL_SUFFIXES = (".pdmodel", ".pir")
_PROTO_TEXT_SUFFIXES = (".pbtxt", ".prototxt")
_DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")
PROGRAM_SUFFIXES = _MODEL_SUFFIXES + _PROTO_TEXT_SUFFIXES + _DOCUMENT_SUFFIXES
WEIGHTS_SUFFIXES = (".pdiparams", ".pdparams", ".pdopt")
_MODEL_NAMES = ("__model__", "__model__.infer", "model")

# A model's folder also holds files such as inference.yml, which are told apart by their keys.
_PROGRAM_KEY = re.compile(
    r'"(ops|blocks|vars)"\s*:\s*[\[{]|(^|^\{.*)\b(ops|blocks|vars)\s*:\s*($|[\[{#&])',
    re.MULTILINE,
)
_REPORT = re.compile(r'\s*\{\s*"version":\s*\d+,\s*"verdict"')
_COMMENTS = r"(?:[ \t]*(?:(?:#|//)[^\n]*)?\n)*[ \t]*"
PROTO_TEXT = re.compile(_COMMENTS + r"blocks\s*:?\s*[{<]\s*(idx|parent_idx|vars\s*\{|ops\s*\{)")
PIR_TEXT = re.compile(_COMMENTS + r"pir \d")
PRINTED_PIR = re.compile(r'\s*\{?\s*\((%\w+(, ?)?)*\) = "\w+\.')
# The length of the first block, its index 0 and its parent -1.
_PROGRAM_DESC = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f]\x08\x00\x10\xff{9}\x01")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_LONGEST_POINTER = 1024


class PointerError(InputError):
    """A file holds only a reference to its contents."""


def refuse_pointers(start: bytes, prefix: str = "") -> None:
    if start.startswith(b"version https://git-lfs"):
        raise PointerError(f"{prefix}this is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if re.match(rb"/annex/objects/|[./]*\.git/annex/objects/", start):
        raise PointerError(f"{prefix}this is a git-annex pointer, not the file itself; run `git annex get`")


def refuse_broken_link(path: Path) -> None:
    """git-annex leaves one for each file that it has not fetched."""
    if path.is_symlink() and not path.exists():
        refuse_pointers(os.fsencode(os.readlink(path)), f"{path}: ")
        raise InputError(f"{path}: this is a link to {os.readlink(path)}, which leads to no file")


def refuse_stand_ins(start: bytes) -> None:
    """Explain the files that are often found where a model should be."""
    if not start.strip():
        raise InputError("the file is empty")
    refuse_pointers(start)
    if _PICKLE.match(start):
        raise InputError("this is a pickle, such as a .pdparams; name the program, and pass this as --params")


def is_pickle(file: Path) -> bool:
    """Return whether a file is a checkpoint's, by its name or by how it starts."""
    return file.suffix.lower() in (".pdparams", ".pdopt") or bool(_PICKLE.match(_start(file, 2)))


def is_pointer(file: Path) -> bool:
    """Return whether a file is a stand-in from Git LFS or git-annex."""
    try:
        refuse_pointers(_start(file, _LONGEST_POINTER))
    except PointerError:
        return True
    return False


def is_resource_fork(file: Path) -> bool:
    """Return whether a file is one of those that macOS leaves beside each file of an archive."""
    return file.name.startswith("._")


def is_program(file: Path) -> bool:
    """Return whether a file is a program, by its name where that tells and otherwise by its text."""
    suffix = file.suffix.lower()
    if not (suffix in PROGRAM_SUFFIXES or file.name in _MODEL_NAMES):
        return False
    if is_resource_fork(file) or not file.is_file():
        return False
    if file.name in _MODEL_NAMES or suffix in _MODEL_SUFFIXES:
        return True
    start = _start(file, 1 << 16)
    text = start.decode(json.detect_encoding(start), errors="ignore").replace("\r", "\n")
    if suffix in _PROTO_TEXT_SUFFIXES:
        return bool(PROTO_TEXT.match(text))
    return bool(_PROGRAM_KEY.search(text)) and not _REPORT.match(text)


def starts_like_program_desc(file: Path) -> bool:
    """Return whether a file is a binary legacy program. Paddle 1.x let users give one any name."""
    return bool(_PROGRAM_DESC.match(_start(file, 32)))


def starts_like_records(file: Path) -> bool:
    """Return whether a file holds tensors as Paddle saves them, whatever its name."""
    start = _start(file, 21)
    return start.startswith(bytes(16)) and start[20:] == b"\x08"


def _start(file: Path, size: int) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as stream:
        return stream.read(size)
