"""Compiles the tables into the built package. All else about the build is in pyproject.toml."""

import runpy
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithTables(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            runpy.run_path("ops/definitions/table_files.py")["compile_tables"](
                Path(self.build_lib, "pirtool", "yaml")
            )


setup(cmdclass={"build_py": BuildWithTables})
