# AFPF (Chen et al. 2019) on the compact model's CNN, and with its heatmap loss: the logistic one
# learns too slowly for a short schedule.
_base_ = ["../../cjl_compact.py"]
model = dict(
    backbone=dict(_delete_=True, **_base_.model.backbone.cnn),
    neck=dict(_delete_=True, type="PyramidNeck"),
    head=dict(
        _delete_=True,
        type="AFPFHead",
        schema=_base_.schema,
        channels=32,
        decoder=_base_.codec,
        loss_heatmap=_base_.model.head.loss_heatmap,
        loss_offset=dict(type="OffsetL1Loss", loss_weight=4),
    ),
)
