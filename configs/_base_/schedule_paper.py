train_cfg = dict(by_epoch=True, max_epochs=150, val_interval=10)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adadelta", lr=1.0))
auto_scale_lr = dict(base_batch_size=3)
