# @package _global_
# The head that fine_tune starts from: the default model's blocks, moved to the multilingual encoder.
defaults: [english_large, _self_]
out: runs/multilingual-head
data:
  train: ${.root}/small-sample.jsonl
# With its revision, since a setting that is left at its default gives way to that of `init`.
model: {encoder: openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb}
optimizer: {lr: 1e-3}
trainer: {minutes: 4, batch_seconds: 60, validations: 2, average: 1}
lm: {blank_penalty: 0}
