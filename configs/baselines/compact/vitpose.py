# After ViTPose (Xu et al. 2022): half of DINOv2-S and two deconvolutions, decoded with DARK.
_base_ = ["../../_base_/baseline_compact.py"]

codec = _base_.dark_codec
model = dict(
    type="TopdownPoseEstimator",
    backbone=dict(
        type="TimmViT",
        input_size=_base_.input_size,
        in_channels=3,
        model_name="vit_small_patch14_dinov2",
        depth=6,
        pretrained="hf:facebook/dinov2-small",
    ),
    head=dict(
        type="HeatmapHead",
        in_channels=384,
        out_channels=_base_.num_landmarks,
        deconv_out_channels=(256, 256),
        deconv_kernel_sizes=(4, 4),
        decoder=codec,
    ),
)
_targets = dict(type="GenerateTarget", encoder=codec)
train_dataloader = dict(dataset=dict(pipeline=[*_base_.random_view, _targets, _base_.pack]))

# A pretrained transformer is unstable at the head's rate.
_slow = {
    f"backbone.model.{part}": dict(lr_mult=0.15) for part in ("blocks", "patch_embed", "pos_embed")
}
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=_slow))
