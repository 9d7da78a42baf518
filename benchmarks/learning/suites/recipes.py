# Every baseline and ablation, with its own losses, optimiser and schedule, on small networks:
# python benchmarks/check_learning.py
protocol = "cross-device"
epochs = 2
input_size = (96, 128)
reference = "CJL"
_configs = "../../../configs"

_small_resnet = {"model.backbone.model_name": "resnet18.a1_in1k", "model.head.in_channels": 512}
_small_vit = {
    "model.backbone": dict(
        model_name="vit_small_patch14_dinov2", depth=6, pretrained="hf:facebook/dinov2-small"
    ),
    "model.head.in_channels": 384,
}
_small_hrnet = {
    "model.backbone.init_cfg": None,
    "model.backbone.extra": {
        f"stage{branches}": dict(
            num_modules=1, num_blocks=(2,) * branches, num_channels=(18, 36, 72, 144)[:branches]
        )
        for branches in (2, 3, 4)
    },
}
_small_cspnext = {
    "model.backbone": dict(deepen_factor=0.33, widen_factor=0.5, init_cfg=None),
    "model.head.in_channels": 512,
}
_small_unet = {"model.backbone.channels": (16, 32, 64, 128, 128)}
_small_fpa = {
    "model.head": dict(
        trunk=dict(model_name="resnet18.a1_in1k", out_indices=(2,)),
        in_channels=128,
        glimpse=12,
        share_trunk=True,
        hidden=(128, 64),
        train_steps=2,
    )
}
# The name, the file in baselines/, what makes its networks small, and the epochs that it needs.
_baselines = [
    ("SimpleBaseline", "simple_baseline", _small_resnet, 3),
    ("ViTPose-style", "vitpose", _small_vit, 2),
    ("HRNet + DARK", "hrnet_dark", {**_small_hrnet, "model.head.in_channels": 18}, 4),
    (
        "HRNet + SR head",
        "hrnet_super_resolution",
        {**_small_hrnet, "model.head.in_channels": 270},
        4,
    ),
    ("RTMPose", "rtmpose", _small_cspnext, 8),
    ("FPA", "fpa", _small_fpa, 2),
    ("GU2Net", "gu2net", {**_small_unet, "model.head": dict(in_channels=16, channels=32)}, 4),
    ("CeLDA", "celda", {**_small_unet, "model.head.in_channels": (64, 32, 16)}, 4),
]
_on_the_papers_recipe = {
    "CNN alone": "ablations/cnn_only",
    "CNN + contours": "ablations/cnn_contours",
    "JAM, no contours": "ablations/jam_no_contours",
    "CAM": "ablations/cam",
    "CAM + JAM": "ablations/cam_jam",
    "CAM + DRM": "ablations/cam_drm",
    "CAM + JAM + 1/E": "ablations/drm_no_directions",
    "AFPF": "baselines/afpf",
}

rows = [dict(name="CJL", config="small_networks.py")]
rows += [
    dict(name=name, config=f"{_configs}/{file}.py", base="small_networks.py")
    for name, file in _on_the_papers_recipe.items()
]
rows += [
    dict(
        name=name,
        config=f"{_configs}/baselines/{file}.py",
        options=small,
        trial_epochs=length,
    )
    for name, file, small, length in _baselines
]
rows += [
    dict(name="compact CJL", config=f"{_configs}/cjl_compact.py"),
    dict(name="compact AFPF", config=f"{_configs}/baselines/compact/afpf.py"),
]
rows += [
    dict(
        name=f"compact {name}",
        config=f"{_configs}/baselines/compact/{file}.py",
        trial_epochs=length,
    )
    for name, file, _, length in _baselines
]
rows += [
    dict(name=f"HRNet-W18 + {head}", config=f"{_configs}/baselines/compact/hrnet_w18_{file}.py")
    for head, file in (("DARK", "dark"), ("SR head", "super_resolution"))
]
rows += [dict(name="SR head", config=f"{_configs}/baselines/compact/resnet_super_resolution.py")]
