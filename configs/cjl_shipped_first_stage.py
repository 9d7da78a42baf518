# The compact CJL on every device, with 29 landmarks in the convention of Aariz.
_base_ = ["cjl_compact.py"]
from cjl_mm.engine import set_variables

# The refiner supplies the precision, so a smaller view costs little and saves a third of the time.
input_size = (256, 320)
set_variables(
    _base_,
    protocol="all-devices",
    schema="aariz29",
    input_size=input_size,
    codec=dict(radius=16 * input_size[1] / 320, sigma=4.5 * input_size[1] / 320),
    random_view=[
        dict(type="LoadFilm", cache_side=_base_.cache_side),
        dict(type="RandomView", input_size=input_size, degrees=9),
        dict(type="XrayAppearance"),
    ],
)

train_dataloader = dict(dataset=dict(isbi_junior_landmarks=["SoftPog", "B"]))
optim_wrapper = dict(optimizer=dict(lr=2e-3))
