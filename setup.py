"""Add the ``configs`` folder and a start-up file to packages. The rest is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithExtraFiles(build_py):
    def run(self) -> None:
        super().run()
        shutil.copytree(
            "configs",
            Path(self.build_lib, "cjl_mm", "configs"),
            ignore=shutil.ignore_patterns("__pycache__"),
            dirs_exist_ok=True,
        )
        # An editable install takes nothing from the build folder.
        site_packages = self.build_lib
        if self.editable_mode:
            site_packages = self.get_finalized_command("install").install_lib
        Path(site_packages, "cjl_mm.pth").write_text("import cjl_mm._mmpose_startup\n")


setup(cmdclass={"build_py": BuildWithExtraFiles})
