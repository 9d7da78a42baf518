# The research model, cjl://shipped: the compact CJL and a refiner, with Aariz's 29 landmarks.
# To train such a model anew, use cjl_all_devices.py, which also reports hidden landmarks.
# These settings were chosen with films of every device, so a cross-device config must not use them.
_base_ = ["_base_/compact_two_stage.py"]
from cjl_mm.engine import set_variables

input_size = (256, 320)
set_variables(
    _base_,
    protocol="all-devices",
    schema="aariz29",
    input_size=input_size,
    codec=dict(radius=max(16 * input_size[1] / 320, 4.0), sigma=4.5 * input_size[1] / 320),
    view_geometry=dict(degrees=9),
    refinement=dict(first_stage_sd=0.06),
    patch_geometry=dict(zoom=0.12, degrees=9),
)

train_dataloader = dict(dataset=dict(isbi_junior_landmarks=["SoftPog", "B"]))
optim_wrapper = dict(optimizer=dict(lr=2e-3))
