# @package _global_
# Factor the dense layers of the model in `init`, and fine-tune. The rank is a quarter of its width, up to 256.
init: ???
model: {rank: "${rank_for:${init}}"}
optimizer: {lr: 5e-4, warmup_steps: 10}
trainer: {epochs: 5}
