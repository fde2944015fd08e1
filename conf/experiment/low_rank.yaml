# @package _global_
# Factor the dense layers of the model in `init`, and fine-tune. This rank suits `paper` at its full width.
init: ???
model: {rank: 256}
optimizer: {lr: 5e-4, warmup_steps: 10}
trainer: {epochs: 5}
