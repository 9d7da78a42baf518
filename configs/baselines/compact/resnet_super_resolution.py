# The head of Wu et al. 2023 on the compact CJL's ResNet-18 and pyramid neck.
_base_ = ["hrnet_super_resolution.py"]

model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmCNN",
        model_name="resnet18.a1_in1k",
        only_for=dict(resnet18=dict(layers=(2, 2, 2, 1))),
        pretrained=True,
    ),
    neck=dict(_delete_=True, type="PyramidNeck"),
    head=dict(in_channels=64),
)
optim_wrapper = dict(optimizer=dict(lr=6e-3))  # as the other methods on this backbone
