# AFPF (Chen et al. 2019), which shares its CNN, targets and schedule with the paper's model.
_base_ = ["../cjl_vitb_vgg19.py"]
model = dict(
    backbone=dict(_delete_=True, **_base_.model.backbone.cnn),
    neck=dict(_delete_=True, type="PyramidNeck"),
    head=dict(
        _delete_=True,
        type="AFPFHead",
        schema=_base_.schema,
        decoder=_base_.codec,
        loss_heatmap=_base_.model.head.loss_heatmap,
        loss_offset=dict(type="OffsetL1Loss"),
    ),
)
