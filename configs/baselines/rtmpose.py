# RTMPose-m (Jiang et al. 2023), which classifies x and y by SimCC.
_base_ = ["../_base_/baseline_paper.py"]

_weights = (
    "https://download.openmmlab.com/mmpose/v1/projects/rtmposev1/"
    "cspnext-m_udp-aic-coco_210e-256x192-f2f7d6f6_20230130.pth"
)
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
        deepen_factor=0.67,
        widen_factor=0.75,
        out_indices=(4,),
        norm_cfg=dict(type="BN"),
        init_cfg=dict(type="Pretrained", prefix="backbone.", checkpoint=_weights),
    ),
    head=dict(
        type="RTMCCHead",
        in_channels=768,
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
