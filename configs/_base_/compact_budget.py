# The options that give a full-size baseline the input size and the schedule of cjl_compact.py.
compact_budget = dict(
    input_size=(320, 384),
    train_cfg=dict(max_epochs=18, val_interval=3),
    train_dataloader=dict(batch_size=4, num_workers=0, persistent_workers=False),
    optim_wrapper=dict(optimizer=dict(lr=2e-3)),
    default_hooks=dict(checkpoint=dict(interval=1, minutes=None)),
    auto_scale_lr=dict(base_batch_size=4),
)
