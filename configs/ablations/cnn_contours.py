# Contours and DRM on the CNN alone. Beside cnn_only.py it shows what they do without a ViT.
_base_ = ["../cjl_vitb_vgg19.py"]
model = dict(
    backbone=dict(_delete_=True, **_base_.model.backbone.cnn),
    neck=dict(_delete_=True, type="PyramidNeck", contour_level=2),
)
