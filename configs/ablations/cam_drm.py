# Contours, joined by concatenation; DRM.
_base_ = ["../cjl_vitb_vgg19.py"]
model = dict(neck=dict(_delete_=True, type="ConcatNeck", in_channels=_base_.model.neck.in_channels))
