# The recorded noise and rooms in data.root, crowds and calls, as the English models had them.
defaults: [standard, _self_]
ramp_steps: 200
noise: {path: "${data.root}/noise", probability: 0.3, snr: [3, 25], alone: 0.06}
babble: {probability: 0.25, snr: [6, 22]}
reverb: {path: "${data.root}/rooms", probability: 0.12}
telephone: {probability: 0.2, low: [20, 400]}
gain: {probability: 0.02}
warp: {probability: 0.6}
masks: {probability: 0.7}
