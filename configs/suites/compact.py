# The paper's questions, small enough for a CPU: cjl benchmark compact --out DIR --amp
# compact_short.py has the main rows alone.
protocol = "cross-device"
epochs = 12
trial_epochs = 2
input_size = (192, 224)
reference = "CJL"

# Of the two widths that compact_settings.py tries for each kind of target, the better one.
_discs = dict(
    options={"codec.radius": 11 * input_size[1] / 384, "codec.sigma": 3 * input_size[1] / 384}
)
_dark = dict(options={"heatmap_sigma": 14 / 384})
_full_size = dict(options={"heatmap_sigma": 3 / 384})

_seeds = dict(seeds=[0, 1, 2])
_tuned = dict(learning_rates=[1.5e-4, 5e-4, 2e-3, 6e-3, 2e-2])
_cnn = dict(config="../ablations/cnn_only.py", base="../cjl_compact.py", **_discs)
_ablation = dict(base="../cjl_compact.py", table="ablation", **_discs)

_on_resnet = [
    dict(name="SimpleBaseline", config="../baselines/compact/simple_baseline.py", **_dark),
    dict(name="SR head", config="../baselines/compact/resnet_super_resolution.py", **_full_size),
    dict(name="AFPF", config="../baselines/compact/afpf.py", **_discs, **_seeds),
    dict(name="CNN alone", **_cnn),
    dict(name="CJL", config="../cjl_compact.py", **_discs, **_seeds),
]
_on_hrnet = [
    dict(name="HRNet-W18 + DARK", config="../baselines/compact/hrnet_w18_dark.py", **_dark),
    dict(
        name="HRNet-W18 + SR head",
        config="../baselines/compact/hrnet_w18_super_resolution.py",
        **_full_size,
    ),
    dict(_cnn, name="HRNet-W18 alone", base="../cjl_hrnet.py"),
    dict(name="CJL with HRNet-W18", config="../cjl_hrnet.py", **_discs),
]
_on_their_own_backbones = [
    dict(name="HRNet + DARK", config="../baselines/compact/hrnet_dark.py", **_dark, **_tuned),
    dict(
        name="HRNet + SR head",
        config="../baselines/compact/hrnet_super_resolution.py",
        **_full_size,
        **_tuned,
    ),
    dict(name="ViTPose-style", config="../baselines/compact/vitpose.py", **_dark, **_tuned),
    # From random weights it learns nothing in a short trial.
    dict(name="RTMPose", config="../baselines/compact/rtmpose.py", trial_epochs=epochs, **_tuned),
    dict(name="FPA", config="../baselines/compact/fpa.py", learning_rates=[2e-3, 6e-3]),
    dict(
        name="GU2Net",
        config="../baselines/compact/gu2net.py",
        **_full_size,
        learning_rates=[6e-3, 2e-2],
    ),
    dict(
        name="CeLDA",
        config="../baselines/compact/celda.py",
        learning_rates=[5e-4, 2e-3, 6e-3, 2e-2],
    ),
]
_first_stages = [*_on_resnet, *_on_hrnet, *_on_their_own_backbones]
rows = [
    *_first_stages,
    dict(name="JAM, no contours", config="../ablations/jam_no_contours.py", **_ablation),
    dict(name="CAM", config="../ablations/cam.py", **_ablation),
    dict(name="CAM + JAM", config="../ablations/cam_jam.py", **_ablation),
    dict(name="CAM + DRM", config="../ablations/cam_drm.py", **_ablation),
    dict(name="CAM + JAM + 1/E", config="../ablations/drm_no_directions.py", **_ablation),
    dict(
        name="best first stage + second stage",
        config="../cjl_two_stage.py",
        after=[row["name"] for row in _first_stages],
    ),
    dict(name="CJL + second stage", config="../cjl_two_stage.py", after=["CJL"]),
]
