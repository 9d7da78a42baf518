# The parts of a second stage, for any first stage. cjl_two_stage.py shows how they are joined.
refinement = dict(patch_size=64, patch_side=0.55, passes=1)
refiner = dict(
    type="PatchRefiner",
    backbone=dict(
        type="TimmCNN", model_name="resnet18.a1_in1k", out_indices=(1, 2, 3), pretrained=True
    ),
    decoder=dict(type="DiscOffset", input_size=(64, 64), stride=4, radius=11, sigma=3.2),
)
patch_appearance = dict(type="XrayAppearance", key="patches")
# For PackFilm's extra_keys.
train_keys = ("patches", "patch_points", "patch_landmarks")
test_keys = ("film",)
