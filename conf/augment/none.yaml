ramp_steps: 0
