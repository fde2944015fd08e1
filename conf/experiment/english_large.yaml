# @package _global_
# The recipe of english-large, for a GPU.
defaults: [english, _self_]
out: runs/english-large
model: {encoder: openai/whisper-small.en, adapters: 32}
