# @package _global_
# English speech, with a large model's hidden states as further targets.
teacher: {model: english-large, weight: 0, hints: 0.7}
