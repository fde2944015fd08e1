# @package _global_
# Minutes of one speaker or channel. Only a linear transform of the features learns.
defaults:
  - override /optimizer: adamw
init: bundled
model: {input_transform: true}
optimizer: {lr: 2e-3, warmup_steps: 10}
trainer: {epochs: 10, batch_seconds: 40, only: [input_transform]}
