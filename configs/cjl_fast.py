# The default model of `cjl predict`: the research model without its ViT and its contours.
# Both stages start from the weights of `larger_model`, which `make model` trains first.
_base_ = ["cjl_all_devices.py"]
from cjl_mm.engine import set_variables

input_size = (256, 288)
set_variables(
    _base_,
    input_size=input_size,
    codec=dict(radius=max(14 * input_size[1] / 288, 4.0), sigma=4 * input_size[1] / 288),
    view_appearance=dict(strength=1.25),
    refinement=dict(passes=1),
    patch_geometry=dict(count=8, jitter=0.035, zoom=0.08),
    patch_appearance=dict(strength=1.1),
)

larger_model = "cjl://shipped"
_larger = dict(type="Pretrained", checkpoint=larger_model)
_cnn = dict(_base_.model.first_stage.backbone.cnn, pretrained=False)
model = dict(
    first_stage=dict(
        backbone=dict(
            _delete_=True, **_cnn, init_cfg=dict(_larger, prefix="first_stage.backbone.cnn.")
        ),
        neck=dict(_delete_=True, type="PyramidNeck"),
        head=dict(loss_offset=dict(_delete_=True, type="OffsetL1Loss", loss_weight=4)),
    ),
    refiner=dict(backbone=dict(pretrained=False), init_cfg=dict(_larger, prefix="refiner.")),
)
del _base_.model.first_stage.head.contour_branch

train_pipeline = [
    *_base_.damaged_view,
    dict(type="GenerateTarget", encoder=_base_.codec),
    *_base_.random_patches,
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))

# The refiner is trained already, so it learns slowly.
optim_wrapper = dict(
    optimizer=dict(lr=3e-3), paramwise_cfg=dict(custom_keys={"refiner": dict(lr_mult=0.15)})
)
