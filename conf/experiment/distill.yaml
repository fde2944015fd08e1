# @package _global_
# English speech, with a large model's outputs as further targets. It needs the hub extra.
teacher: {model: facebook/wav2vec2-base-960h}
