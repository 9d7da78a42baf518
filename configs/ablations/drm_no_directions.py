# The control for DRM: its 1/E, without directions. Beside cam_jam.py it shows what the weight does,
# and beside the whole model what the directions do.
_base_ = ["../cjl_vitb_vgg19.py"]
model = dict(head=dict(loss_offset=dict(directional=False)))
