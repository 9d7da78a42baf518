train_cfg = dict(by_epoch=True, max_epochs=18, val_interval=3)
optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05, betas=(0.9, 0.98), fused=True),
    paramwise_cfg=dict(
        norm_decay_mult=0,
        bias_decay_mult=0,
        # Pretrained transformer blocks and sampling positions are unstable at the full rate.
        custom_keys={"backbone.vit": dict(lr_mult=0.15), "sampling_offsets": dict(lr_mult=0.25)},
    ),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.02, by_epoch=False, end=60),
    # Without an `end` the decay follows max_epochs.
    dict(type="LinearLR", start_factor=1, end_factor=0.005, convert_to_iter_based=True),
]
auto_scale_lr = dict(base_batch_size=4)
