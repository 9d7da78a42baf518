# The paper's two tables at full size, for GPUs: tools/benchmark.py paper --out DIR --processes 3
protocol = "cross-device"
epochs = 150
trial_epochs = 15
seeds = [0, 1, 2]
reference = "CJL"

_tuned = dict(learning_rates=[1e-4, 3e-4, 1e-3])
rows = [
    dict(name="SimpleBaseline", config="../baselines/simple_baseline.py", **_tuned),
    dict(name="HRNet + DARK", config="../baselines/hrnet_dark.py", **_tuned),
    dict(name="ViTPose-style", config="../baselines/vitpose.py", **_tuned),
    dict(name="RTMPose", config="../baselines/rtmpose.py", **_tuned),
    dict(name="AFPF", config="../baselines/afpf.py"),
    dict(name="HRNet + SR head", config="../baselines/hrnet_super_resolution.py", **_tuned),
    dict(name="FPA", config="../baselines/fpa.py", **_tuned),
    dict(name="GU2Net", config="../baselines/gu2net.py", **_tuned),
    dict(name="CeLDA", config="../baselines/celda.py", **_tuned),
    dict(name="CNN alone", config="../ablations/cnn_only.py", table="ablation"),
    dict(name="JAM, no contours", config="../ablations/jam_no_contours.py", table="ablation"),
    dict(name="CAM", config="../ablations/cam.py", table="ablation"),
    dict(name="CAM + JAM", config="../ablations/cam_jam.py", table="ablation"),
    dict(name="CAM + DRM", config="../ablations/cam_drm.py", table="ablation"),
    dict(name="CJL", config="../cjl_vitb_vgg19.py"),
]
