"""Keep MMEngine on the CPU of a Mac.

It moves every model to ``mps`` where that exists, but gloo cannot share gradients there.
This can go when MMEngine takes the device from the config.
"""

from mmengine.device import utils as mmengine_devices


def prefer_cpu_to_mps() -> None:
    """Make MMEngine use the CPU where it has chosen ``mps``."""
    if mmengine_devices.DEVICE == "mps":
        mmengine_devices.DEVICE = "cpu"
