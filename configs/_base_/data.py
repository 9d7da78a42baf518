# The public films. The pipelines depend on the input size: see views_*.py.
protocol = "cross-device"
schema = "isbi19"
# MMPose's inferencers read these two.
dataset_type = "ProtocolDataset"
data_mode = "topdown"

_films = dict(type=dataset_type, protocol=protocol, schema=schema)
_in_order = dict(type="DefaultSampler", shuffle=False, round_up=False)

train_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=True),
    dataset=dict(**_films, split="train"),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=_in_order,
    dataset=dict(**_films, split="val", test_mode=True),
)
test_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=_in_order,
    dataset=dict(**_films, split="test", test_mode=True),
)

val_evaluator = dict(type="CephalometricMetric")
test_evaluator = dict(type="CephalometricMetric")
val_cfg = dict()
test_cfg = dict()
