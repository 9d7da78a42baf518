# Contours and DRM on the CNN alone. Beside cnn_only.py it shows what they do without a ViT.
_base_ = ["../cjl_vitb_vgg19.py"]
_widths = _base_.model.neck.in_channels.cnn
model = dict(
    backbone=dict(_delete_=True, **_base_.model.backbone.cnn),
    neck=dict(_delete_=True, type="PyramidNeck", in_channels=_widths, contour_level=2),
    head=dict(contour_branch=dict(in_channels=_widths[2])),
)
