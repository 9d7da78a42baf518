# RTMPose-s (Jiang et al. 2023). It starts from random weights.
_base_ = ["../../_base_/baseline_compact.py"]

codec = dict(
    type="SimCCLabel",
    input_size=_base_.input_size,
    sigma=tuple((side / 8) ** 0.5 for side in _base_.input_size),
    normalize=False,
)
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(
        type="CSPNeXt",
        deepen_factor=0.33,
        widen_factor=0.5,
        out_indices=(4,),
        norm_cfg=dict(type="BN"),
    ),
    head=dict(
        type="RTMCCHead",
        in_channels=512,
        out_channels=_base_.num_landmarks,
        input_size=_base_.input_size,
        in_featuremap_size=tuple(side // 32 for side in _base_.input_size),
        final_layer_kernel_size=7,
        gau_cfg=dict(
            hidden_dims=256,
            s=128,
            expansion_factor=2,
            dropout_rate=0,
            drop_path=0,
            act_fn="SiLU",
            use_rel_bias=False,
            pos_enc=False,
        ),
        loss=dict(type="KLDiscretLoss", beta=10, label_softmax=True),
        decoder=codec,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))
# At the base's rate it stalls.
optim_wrapper = dict(optimizer=dict(lr=5e-4))
