"""Draw where the research model's JAM looks, and its predicted contours, into attention.png."""

import matplotlib.pyplot as plt
from mmpose.apis import inference_topdown, init_model

from cjl_mm.io import ATLAS_IMAGE
from cjl_mm.resources import CONFIGS_DIR

model = init_model(str(CONFIGS_DIR / "cjl_shipped.py"), "cjl://shipped", device="cpu")
stage, seen = model.first_stage, {}
attention = stage.neck.rounds[-1].to_vit  # Eq 4, in the last round
stage.backbone.register_forward_pre_hook(lambda _, inputs: seen.update(view=inputs[0][0, 0]))
attention.register_forward_pre_hook(lambda _, inputs: seen.update(inputs=inputs))
stage.head.contour_decoder.register_forward_hook(lambda _, __, maps: seen.update(contours=maps[0]))
inference_topdown(model, str(ATLAS_IMAGE))

query, query_shapes, _, value_shapes = seen["inputs"]
locations = attention.sampling_locations(attention.query_norm(query), query_shapes, value_shapes)
rows, columns = query_shapes[0]
middle = rows // 2 * columns + columns // 2  # the ViT's patch in the middle of the input

_, (left, right) = plt.subplots(1, 2, layout="tight")
for axes in (left, right):
    axes.imshow(seen["view"], cmap="gray", extent=(0, 1, 1, 0), aspect=rows / columns)
    axes.set_axis_off()
left.set_title("Where one patch looks, by CNN level")
for level in locations[0, middle].detach().unbind(dim=1):
    left.scatter(*level.reshape(-1, 2).T, s=12)
right.set_title("The predicted contours")
right.imshow(seen["contours"].amax(dim=0), alpha=0.6, extent=(0, 1, 1, 0), aspect=rows / columns)
plt.savefig("attention.png")
