ramp_steps: 500
noise: {probability: 0.3, alone: 0.03}
speed: {change: 0.12}
warp: {probability: 0.8}
masks: {probability: 1.0}
