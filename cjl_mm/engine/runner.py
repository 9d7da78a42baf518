"""A runner that leaves the work folder unchanged until every check has accepted the run."""

import logging
import shutil
from pathlib import Path
from typing import Any
from uuid import uuid4

from mmengine.dist import master_only
from mmengine.logging import MessageHub, MMLogger
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from mmengine.runner.checkpoint import _load_checkpoint_to_model
from mmengine.visualization import Visualizer

from cjl_mm.engine.data_paths import portable_text
from cjl_mm.io import write_atomically


class DeferredSaveRunner(Runner):
    """Save the config only once training starts, and fetch no weights that a resume replaces.

    The stock runner saves the config as it is built. A refused resume, or a test, would thus
    overwrite the record of the run that the folder holds.
    """

    has_begun = False
    preloaded: dict[str, Any] | None = None  # the content of load_from, if the caller has read it

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().__init__(*args, **kwargs)
        except BaseException:
            self.discard_logs()
            raise

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        """Build a logger for this run alone. Runs that start in one second would share theirs."""
        logger = super().build_logger(*args, **{"name": uuid4().hex, **kwargs})
        for handler in logger.handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.addFilter(_is_for_the_terminal)
        return logger

    def build_message_hub(self, message_hub: dict[str, Any] | None = None) -> MessageHub:
        """Likewise build the hub that holds this run's losses and its best score."""
        return super().build_message_hub(message_hub or dict(name=uuid4().hex))

    def build_visualizer(self, visualizer: Any = None) -> Visualizer:
        """Likewise build the visualiser, as an earlier run's would log to that run's folder."""
        if Visualizer.check_instance_created((visualizer or {}).get("name", "")):
            visualizer["name"] = f"visualizer-{uuid4().hex[:8]}"
        return super().build_visualizer(visualizer)

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        """Call the hooks. A run has begun once none of them has refused it."""
        super().call_hook(fn_name, **kwargs)
        if fn_name == "before_train":
            self._save_config()
        self.has_begun |= fn_name in ("before_train", "before_test")

    def load_or_resume(self) -> None:
        """Load ``load_from``. A checkpoint can take gigabytes, so it is not read a second time."""
        if self.preloaded is None:
            super().load_or_resume()
            return
        checkpoint, self.preloaded = self.preloaded, None
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        model = self.model.module if is_model_wrapper(self.model) else self.model
        _load_checkpoint_to_model(model, checkpoint)
        self._has_loaded = True
        self.logger.info(f"Load checkpoint from {self._load_from}")

    def dump_config(self) -> None:
        """Do nothing: the config is saved when training starts."""

    @master_only
    def discard_logs(self) -> None:
        """Remove the log folder of a run that never began."""
        if not self.has_begun and hasattr(self, "_log_dir"):
            shutil.rmtree(self._log_dir, ignore_errors=True)

    @master_only
    def _save_config(self) -> None:
        if not self.cfg.filename:
            return  # the run goes on from a checkpoint's own settings, which the folder has
        path = Path(self.work_dir, Path(self.cfg.filename).name)
        if path.suffix != ".py":
            self.cfg.dump(path)
        elif not (path.exists() and path.samefile(self.cfg.filename)):
            write_atomically(path, portable_text(self.cfg))

    def _init_model_weights(self) -> None:
        if not (self._resume and self._load_from):
            super()._init_model_weights()


def _is_for_the_terminal(record: logging.LogRecord) -> bool:
    """Leave to the log file the hundreds of lines of the config, its hooks and its rates."""
    return not record.getMessage().startswith(("Config:", "Hooks will be", "paramwise_options"))
