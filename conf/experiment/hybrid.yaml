# @package _global_
# The context-dependent DNN-HMM from scratch, with a 4-gram of the transcripts. Set lexicon, or letters are the phones.
defaults:
  - override /model: hybrid
data: {stream: false}
augment:  # a window of frames has too little context to see through masks
  masks: {probability: 0}
  noise: {probability: 0.1}
trainer: {batch_seconds: 20, validations: 5}
optimizer: {lr: 6e-3, warmup_steps: 10}
lm: {build: true}
