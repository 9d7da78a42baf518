_base_ = ["../../configs/cjl_demo.py"]

visualizer = dict(vis_backends=[dict(type="LocalVisBackend"), dict(type="TensorboardVisBackend")])
# One step of the optimiser for every two batches, which acts as a batch of twice the size.
optim_wrapper = dict(accumulative_counts=2)
