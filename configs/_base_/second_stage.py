# The parts of a second stage, for any first stage. cjl_shipped.py shows how they are joined.
refinement = dict(patch_size=64, patch_side=0.55, passes=1, first_stage_sd=0.06)
refiner = dict(
    type="PatchRefiner",
    backbone=dict(
        type="TimmCNN", model_name="resnet18.a1_in1k", out_indices=(1, 2, 3), pretrained=True
    ),
    in_channels=[64, 128, 256],
    decoder=dict(type="DiscOffset", input_size=(64, 64), stride=4, radius=11, sigma=3.2),
)
# Each replaces the PackFilm at the end of the first stage's pipeline.
train_ending = [
    dict(type="RandomPatches", refinement=refinement),
    dict(type="XrayAppearance", key="patches"),
    dict(type="PackFilm", extra_keys=("patches", "patch_points", "patch_landmarks")),
]
test_ending = [dict(type="PackFilm", extra_keys=("film",))]
