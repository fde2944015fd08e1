# @package _global_
# Fine-tune a trained model for fewer word errors under its search.
init: ???
sequence: {weight: 0.8}
optimizer: {lr: 2e-4, warmup_steps: 10, weight_decay: 0}
trainer: {epochs: 1, keep_start: 0.5}
