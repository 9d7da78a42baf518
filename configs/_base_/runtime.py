custom_imports = dict(imports=["cjl_mm.plugin"])
default_scope = "mmpose"

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=20),
    checkpoint=dict(type="AtomicCheckpointHook", interval=1, max_keep_ckpts=2),
    visualization=dict(type="OverlayHook", enable=False),
    # These stand here so that a child config's `custom_hooks` cannot remove them.
    preflight=dict(type="PreflightHook"),
    sync_buffers=dict(type="SyncBuffersHook"),
)
custom_hooks = []
log_processor = dict(type="BriefLogProcessor", window_size=20, num_digits=4)
visualizer = dict(
    type="PoseLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")], name="visualizer"
)

env_cfg = dict(
    cudnn_benchmark=True, mp_cfg=dict(opencv_num_threads=0), dist_cfg=dict(backend="nccl")
)
randomness = dict(seed=0, diff_rank_seed=True)
load_from = None
resume = False
