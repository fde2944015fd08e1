# @package _global_
# The head that fine_tune starts from. It learns English, on an encoder that is left as it is.
defaults: [english, _self_]
out: runs/multilingual-head
model: {encoder: openai/whisper-base, adapters: null}
trainer: {minutes: 6}
