# `strong`, with the recorded noise and rooms in data.root, as the English models had it.
defaults: [strong, _self_]
ramp_steps: 200
noise: {path: "${data.root}/noise", probability: 0.35, snr: [2, 25], alone: 0.06}
babble: {probability: 0.22, snr: [5, 22]}
reverb: {path: "${data.root}/rooms", probability: 0.15}
telephone: {probability: 0.2, low: [20, 400]}
lombard: {probability: 0.02}
warp: {probability: 0.6}
masks: {probability: 0.8}
