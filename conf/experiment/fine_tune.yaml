# @package _global_
# A few hours of your own speech, starting from the bundled English model.
init: bundled
lm: {build: true}
