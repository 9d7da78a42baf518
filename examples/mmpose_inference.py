from mmpose.apis import MMPoseInferencer, inference_topdown, init_model

from cjl_mm.io import ATLAS_IMAGE
from cjl_mm.resources import CONFIGS_DIR

# cjl://shipped is the bundled research model, a CJL. A checkpoint or a model folder works too.
config, film = str(CONFIGS_DIR / "cjl_shipped.py"), str(ATLAS_IMAGE)
model = init_model(config, "cjl://shipped", device="cpu")
(sample,) = inference_topdown(model, film)  # a path, or a grey or BGR array
points = sample.pred_instances.keypoints[0]  # (29, 2), in the image's pixels

inferencer = MMPoseInferencer(config, "cjl://shipped", device="cpu")
next(inferencer(film, out_dir="results", radius=6, thickness=2))  # draws the skeleton
