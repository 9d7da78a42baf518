# The paper's base row: no ViT, no contours, L1 offsets.
_base_ = ["../cjl_vitb_vgg19.py"]
model = dict(
    backbone=dict(_delete_=True, **_base_.model.backbone.cnn),
    neck=dict(_delete_=True, type="PyramidNeck"),
    head=dict(
        contour_branch=None,
        loss_offset=dict(
            _delete_=True,
            type="OffsetL1Loss",
            loss_weight=_base_.model.head.loss_offset.loss_weight,
        ),
    ),
)
