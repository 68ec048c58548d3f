"""Makes the configuration files of a converted folder name its new programs and weights."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

_SUFFIXES = (".yaml", ".yml", ".json", ".toml", ".ini", ".cfg", ".conf", ".pbtxt", ".prototxt", ".py", ".sh")
_LARGEST = 1 << 20
_PATH = re.compile(r"[\w.@+/\\-]+")
# A file called `model` or `params` is meant only by the value of a key such as `model_file`.
_FILE_KEY = re.compile(r"""(?i)\b(\w*(file|filename|path)|model|params|weights)["']?\s*[:=]\s*["']?$""")
_LONGEST_KEY = 80


def may_name_files(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES and file.stat().st_size <= _LARGEST


def with_new_names(file: Path, renamed: Mapping[Path, str]) -> bytes | None:
    """Return a text file's contents with each renamed file under its new name, or None if it names none."""
    data = file.read_bytes()
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, "surrogateescape")
    except UnicodeDecodeError:
        return None
    names = {path.name for path in renamed}

    def new_path(found: re.Match[str]) -> str:
        name = PureWindowsPath(found[0]).name if found[0][-1] not in "/\\" else ""
        if name not in names or not found[0].endswith(name):
            return found[0]
        folder = found[0].removesuffix(name)
        is_word = name.isalnum() and not folder
        if is_word and not _FILE_KEY.search(text, max(0, found.start() - _LONGEST_KEY), found.start()):
            return found[0]
        new = (renamed.get(each) for each in _meanings(file, folder.replace("\\", "/"), name))
        return folder + next(filter(None, new), name)

    changed = _PATH.sub(new_path, text)
    return None if changed == text else changed.encode(encoding, "surrogateescape")


def _meanings(file: Path, folder: str, name: str) -> list[Path]:
    """List the files that a path may mean: it starts at the file's folder, or at one that is not known."""
    direct = Path(os.path.normpath(file.parent / folder / name))
    ends_here = Path(folder).name == file.parent.name
    return [direct, Path(os.path.normpath(file.parent / name))] if ends_here else [direct]
