"""The Pythons that have real Paddle or another runtime: one virtual environment each, installed on first use.

python -m tools.paddles 3.3.1      prints the path of that release's Python
python -m tools.paddles lite       the same for openvino, lite, fastdeploy or paddle2onnx
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HOME = Path(os.environ.get("PIRTOOL_PADDLES", Path.home() / ".cache" / "pirtool"))

# Paddle2ONNX would install these by itself, in the middle of its first export.
_ONNX_OPTIMISER = ["onnx_graphsurgeon", "sympy"]
# What to install, and the one Python to install it in, for those that have no wheel for a later one.
RUNTIMES: dict[str, tuple[list[str], str | None]] = {
    "openvino": (["openvino==2026.5.*"], None),
    "lite": (["paddlelite==2.13rc0", "numpy<2"], "3.10"),
    "fastdeploy": (["fastdeploy-python==1.0.7", "numpy<2"], "3.10"),
    "paddle2onnx": (
        [
            "paddle2onnx==2.1.0",
            "paddlepaddle==3.3.1",
            "packaging",
            "setuptools",
            "onnxruntime",
            *_ONNX_OPTIMISER,
        ],
        None,
    ),
}


def environment_with(name: str, *installs: list[str], python_version: str | None = None) -> Path:
    folder = HOME / name
    python = _python_in(folder)
    if not (folder / "installed").exists():
        base = base_python(python_version, name) if python_version else sys.executable
        _run(base, "-m", "venv", "--clear", folder)
        for arguments in installs:
            _run(python, "-m", "pip", "install", "--quiet", *arguments)
        (folder / "installed").touch()
    return python


def paddle_python(version: str) -> Path:
    name, packages = f"paddle-{version}", [f"paddlepaddle=={version}", "setuptools"]
    if version.startswith("1."):  # its wheels end at Python 3.8, and it needs libraries of its day
        return environment_with(name, [*packages, "protobuf<3.21", "numpy<1.20"], python_version="3.8")
    return environment_with(name, packages)


def runtime_python(name: str) -> Path:
    if name == "paddle":
        return paddle_python("3.3.1")
    packages, python_version = RUNTIMES[name]
    return environment_with(name, packages, python_version=python_version)


def base_python(version: str, needed_by: str) -> Path:
    """A Python of that version: one that this machine has, or else one from conda-forge."""
    own = HOME / f"python-{version}"
    if found := next((each for each in _candidates(version, own) if _is_version(each, version)), None):
        return found
    if micromamba := shutil.which("micromamba"):
        channel = ["--override-channels", "--channel", "conda-forge"]
        _run(micromamba, "create", "--yes", "--quiet", "--prefix", own, *channel, f"python={version}")
        return own / ("python.exe" if os.name == "nt" else "bin/python")
    raise SystemExit(
        f"{needed_by} needs Python {version}, and there is none on PATH or among pyenv's versions; "
        f"install python{version}, or install micromamba, with which this tool gets one"
    )


def _candidates(version: str, own: Path) -> Iterator[Path]:
    yield Path(sys.executable)
    if on_path := shutil.which(f"python{version}"):
        yield Path(on_path)
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    yield from sorted(pyenv.glob(f"versions/{version}*/bin/python"), reverse=True)
    yield from (own / "bin" / "python", own / "python.exe")


def _is_version(python: Path, version: str) -> bool:
    """Asks it, since a shim of pyenv is on PATH whether or not it works."""
    script = "import ensurepip, sys; print(*sys.version_info[:2], sep='.')"
    try:
        return (
            subprocess.run([python, "-c", script], capture_output=True, text=True).stdout.strip() == version
        )
    except OSError:
        return False


def _python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _run(*command: str | Path) -> None:
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise SystemExit(f"this failed: {' '.join(map(str, command))}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    print(runtime_python(sys.argv[1]) if sys.argv[1] in (*RUNTIMES, "paddle") else paddle_python(sys.argv[1]))
