"""Start training and testing in processes of their own, so that a crash ends only one run."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from cjl_mm.exceptions import RunError


@dataclass(frozen=True)
class Launcher:
    """Start ``dist_train.sh`` and ``dist_test.sh`` of ``tools``, to work in the config's folder."""

    tools: Path
    processes: int = 1
    amp: bool = False

    def train(self, config: Path) -> None:
        """Train a config, or resume its training. A failure raises ``RunError``."""
        self._start("dist_train.sh", config, self.processes, "--resume", *["--amp"] * self.amp)

    def test(self, config: Path, checkpoint: Path) -> None:
        """Test a checkpoint. A failure raises ``RunError``."""
        self._start("dist_test.sh", config, checkpoint, self.processes)

    def _start(self, script: str, config: Path, *arguments: object) -> None:
        folder = config.parent
        command = [self.tools / script, config, *arguments, "--work-dir", folder]
        with (log := folder / "log.txt").open("ab") as file:
            status = subprocess.call(
                list(map(str, command)),
                stdout=file,
                stderr=subprocess.STDOUT,
                env={**os.environ, "PYTHON": sys.executable},
            )
        if status:
            raise RunError(f"{log}: {script} failed; fix the cause and run the benchmark again")
