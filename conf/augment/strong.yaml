# For long runs, and for models that must work in rooms, crowds and calls.
defaults: [standard, _self_]
reverb: {probability: 0.15}
babble: {probability: 0.15}
noise: {probability: 0.35, snr: [3, 25], alone: 0.05}
gain: {probability: 0.05}
warp: {factor: [0.9, 1.1]}
lombard: {probability: 0.05}
telephone: {probability: 0.15}
