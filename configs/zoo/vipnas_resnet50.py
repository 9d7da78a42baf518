_base_ = ["mmpose::body_2d_keypoint/topdown_heatmap/coco/td-hm_vipnas-res50_8xb64-210e_coco-256x192.py"]
from cjl_mm.engine import train_on_films
train_on_films(_base_, protocol="cross-device")
