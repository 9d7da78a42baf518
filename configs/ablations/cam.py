# Contours, joined by concatenation; L1 offsets.
_base_ = ["../cjl_vitb_vgg19.py"]
model = dict(
    neck=dict(_delete_=True, type="ConcatNeck"),
    head=dict(
        loss_offset=dict(
            _delete_=True,
            type="OffsetL1Loss",
            loss_weight=_base_.model.head.loss_offset.loss_weight,
        ),
    ),
)
