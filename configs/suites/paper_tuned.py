# The suite `paper` with three seeds, and with each rival's learning rate chosen by short trials.
_base_ = ["paper.py"]
trial_epochs = 15
seeds = [0, 1, 2]

# AFPF shares the optimiser of the paper's model.
_rivals = [row for row in _base_.rows if "baselines" in row["config"] and row["name"] != "AFPF"]
rows = [
    dict(row, learning_rates=[1e-4, 3e-4, 1e-3]) if row in _rivals else row for row in _base_.rows
]
