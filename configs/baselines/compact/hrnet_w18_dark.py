# HRNetV2-W18 (Wang et al. 2021) from ImageNet weights, with DARK.
_base_ = ["hrnet_dark.py"]

model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmCNN",
        model_name="hrnet_w18.ms_aug_in1k",
        pretrained=True,
        feature_location="",  # the four branches, without the classifier's wider blocks
    ),
    neck=dict(type="FeatureMapProcessor", concat=True),
    head=dict(in_channels=270),
)
