"""The Pythons that have real Paddle, one virtual environment a release, installed on first use.

python -m tools.paddles 3.3.1      prints the path of that release's Python
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

HOME = Path(os.environ.get("PIRTOOL_PADDLES", Path.home() / ".cache" / "pirtool"))


def environment_with(name: str, *installs: list[str]) -> Path:
    folder = HOME / name
    python = folder / "bin" / "python"
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True)
        for arguments in installs:
            subprocess.run(
                [python, "-m", "pip", "install", "--quiet", *arguments], check=True, stdout=sys.stderr
            )
        (folder / "installed").touch()
    return python


def paddle_python(version: str) -> Path:
    return environment_with(f"paddle-{version}", [f"paddlepaddle=={version}", "setuptools"])


if __name__ == "__main__":
    print(paddle_python(sys.argv[1]))
