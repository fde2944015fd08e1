# @package _global_
# English speech, with a large model's outputs as the main targets. With a lower weight than CTC's, the network puts its
# letters at frames of its own, and the teacher's then only disturb it.
teacher: {model: english-large, weight: 0.75}
