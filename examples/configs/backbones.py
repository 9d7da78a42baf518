_base_ = ["../../configs/cjl_vitb_vgg19.py"]
model = dict(
    backbone=dict(
        vit=dict(model_name="vit_base_patch16_dinov3", frozen_stages=4),
        cnn=dict(model_name="swin_tiny_patch4_window7_224"),
    )
)
