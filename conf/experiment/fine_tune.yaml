# @package _global_
# A few hours of your own speech, starting from the bundled English model.
init: bundled
optimizer: {lr: 1.5e-3}
lm: {build: true}
