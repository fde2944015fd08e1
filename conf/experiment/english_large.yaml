# @package _global_
# The recipe of english-large: the default model's blocks, moved to a larger encoder.
defaults: [english, _self_]
out: runs/english-large
init: english
data:
  train: ${.root}/sample.jsonl
model: {encoder: openai/whisper-small.en}
optimizer: {lr: 1.5e-3}
trainer: {minutes: 24, batch_seconds: 100}
