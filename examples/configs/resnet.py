_base_ = ["../../configs/cjl_vitb_vgg19.py"]
model = dict(
    backbone=dict(cnn=dict(model_name="resnet50")),
    neck=dict(in_channels=dict(cnn=[256, 512, 1024, 2048])),
)
