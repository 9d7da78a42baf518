# The paper's losses and optimiser on the networks of cjl_compact.py.
_base_ = ["../../../configs/cjl_vitb_vgg19.py"]

model = dict(
    backbone=dict(
        vit=dict(
            model_name="vit_small_patch14_dinov2", depth=3, pretrained="hf:facebook/dinov2-small"
        ),
        cnn=dict(model_name="resnet18.a1_in1k", only_for=dict(resnet18=dict(layers=(2, 2, 2, 1)))),
    ),
    neck=dict(
        num_heads=3,
        num_points=2,
        value_ratio=0.25,
    ),
    head=dict(channels=64, dilations=[1], contour_branch=dict(channels=64)),
)
# One process takes the three films that three GPUs would.
train_dataloader = dict(batch_size=3)
