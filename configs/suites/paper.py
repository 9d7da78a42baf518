# The paper's two tables at full size, for GPUs: cjl benchmark paper --out DIR --processes 3
protocol = "cross-device"
epochs = 150
trial_epochs = 15  # for a row that is given learning_rates
seeds = [0]
reference = "CJL"

rows = [
    dict(name="SimpleBaseline", config="../baselines/simple_baseline.py"),
    dict(name="HRNet + DARK", config="../baselines/hrnet_dark.py"),
    dict(name="ViTPose-style", config="../baselines/vitpose.py"),
    dict(name="RTMPose", config="../baselines/rtmpose.py"),
    dict(name="AFPF", config="../baselines/afpf.py"),
    dict(name="HRNet + SR head", config="../baselines/hrnet_super_resolution.py"),
    dict(name="FPA", config="../baselines/fpa.py"),
    dict(name="GU2Net", config="../baselines/gu2net.py"),
    dict(name="CeLDA", config="../baselines/celda.py"),
    dict(name="CNN alone", config="../ablations/cnn_only.py", table="ablation"),
    dict(name="JAM, no contours", config="../ablations/jam_no_contours.py", table="ablation"),
    dict(name="CAM", config="../ablations/cam.py", table="ablation"),
    dict(name="CAM + JAM", config="../ablations/cam_jam.py", table="ablation"),
    dict(name="CAM + DRM", config="../ablations/cam_drm.py", table="ablation"),
    dict(name="CAM + JAM + 1/E", config="../ablations/drm_no_directions.py", table="ablation"),
    dict(name="CJL", config="../cjl_vitb_vgg19.py"),
]
