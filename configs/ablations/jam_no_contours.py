# The ViT and JAM, but no contours; L1 offsets. Beside cam_jam.py it shows what contours do.
_base_ = ["../cjl_vitb_vgg19.py"]
model = dict(
    head=dict(
        contour_branch=None,
        loss_offset=dict(
            _delete_=True,
            type="OffsetL1Loss",
            loss_weight=_base_.model.head.loss_offset.loss_weight,
        ),
    ),
)
