# After Wu et al. 2023, on HRNet-W18 from ImageNet weights.
_base_ = ["hrnet_super_resolution.py"]

model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmCNN",
        model_name="hrnet_w18.ms_aug_in1k",
        pretrained=True,
        feature_location="",  # the four branches, without the classifier's wider blocks
    )
)
