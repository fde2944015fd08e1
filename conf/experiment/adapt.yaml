# @package _global_
# Minutes of one speaker or channel. The default model's head learns, held near its own outputs and weights.
defaults:
  - override /optimizer: adamw
init: english
data: {draws: 2}
teacher: {model: "${init}", weight: 0.3}
optimizer: {lr: 2e-4, warmup_steps: 10, weight_decay: 0}
trainer: {epochs: 10, batch_seconds: 12, keep_start: 0.5}
