# @package _global_
# Minutes of one speaker or channel. All weights learn, held near the starting model's outputs.
init: bundled
teacher: {model: "${init}", weight: 0.3}
optimizer: {lr: 3e-4, warmup_steps: 10, weight_decay: 0}
trainer: {epochs: 10, batch_seconds: 40}
