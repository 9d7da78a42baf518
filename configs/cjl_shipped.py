# The config that goes with the checkpoint cjl://shipped, under that checkpoint's name.
_base_ = ["cjl_all_devices.py"]
