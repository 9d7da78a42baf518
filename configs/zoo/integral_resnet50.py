_base_ = ["mmpose::body_2d_keypoint/integral_regression/coco/ipr_res50_8xb64-210e_coco-256x256.py"]
from cjl_mm.engine import train_on_films
train_on_films(_base_, protocol="cross-device")
