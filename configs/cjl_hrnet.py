# The compact CJL with HRNet-W18 as its CNN, which is more accurate and takes twice as long.
_base_ = ["cjl_compact.py"]

_hrnet = dict(
    _delete_=True,
    type="TimmCNN",
    model_name="hrnet_w18.ms_aug_in1k",
    pretrained=True,
    feature_location="",  # the four branches, without the classifier's wider blocks
)
model = dict(backbone=dict(cnn=_hrnet))
optim_wrapper = dict(optimizer=dict(lr=3e-3))
