# The same questions, small enough for a CPU: cjl benchmark compact --out DIR --amp
protocol = "cross-device"
epochs = 12
trial_epochs = 2
input_size = (192, 224)
reference = "CJL"

_tuned = dict(learning_rates=[5e-4, 2e-3, 6e-3, 2e-2])
_tuned_lower = dict(learning_rates=[1.5e-4, *_tuned["learning_rates"]])
_baselines = [
    dict(name="SimpleBaseline", config="../baselines/compact/simple_baseline.py", **_tuned),
    dict(name="HRNet + DARK", config="../baselines/compact/hrnet_dark.py", **_tuned),
    dict(name="ViTPose-style", config="../baselines/compact/vitpose.py", **_tuned_lower),
    dict(
        name="RTMPose",
        config="../baselines/compact/rtmpose.py",
        trial_epochs=epochs,  # from random weights it learns nothing in a short trial
        **_tuned_lower,
    ),
    dict(name="AFPF", config="../baselines/compact/afpf.py", seeds=[0, 1], **_tuned),
    dict(name="HRNet + SR head", config="../baselines/compact/hrnet_super_resolution.py", **_tuned),
]
_ablation = dict(base="../cjl_compact.py", table="ablation")
rows = [
    *_baselines,
    dict(name="HRNet-W18 + DARK", config="../baselines/compact/hrnet_w18_dark.py"),
    dict(name="HRNet-W18 + SR head", config="../baselines/compact/hrnet_w18_super_resolution.py"),
    dict(name="FPA", config="../baselines/compact/fpa.py"),
    dict(name="GU2Net", config="../baselines/compact/gu2net.py"),
    dict(name="CeLDA", config="../baselines/compact/celda.py"),
    dict(name="CNN alone", config="../ablations/cnn_only.py", **_ablation),
    dict(name="JAM, no contours", config="../ablations/jam_no_contours.py", **_ablation),
    dict(name="CAM", config="../ablations/cam.py", **_ablation),
    dict(name="CAM + JAM", config="../ablations/cam_jam.py", **_ablation),
    dict(name="CAM + DRM", config="../ablations/cam_drm.py", **_ablation),
    dict(name="CJL", config="../cjl_compact.py", seeds=[0, 1]),
    dict(
        name="best baseline + second stage",
        config="../cjl_two_stage.py",
        after=[row["name"] for row in _baselines],
    ),
    dict(name="CJL + second stage", config="../cjl_two_stage.py", after=["CJL"]),
]
