# Contours, joined by concatenation; DRM.
_base_ = ["../cjl_vitb_vgg19.py"]
model = dict(neck=dict(_delete_=True, type="ConcatNeck"))
