# The recorded noise and rooms in data.root, crowds and calls, as the English models had them in their one draw.
defaults: [none, _self_]
noise: {path: "${data.root}/noise", probability: 0.25, snr: [3, 25], alone: 0.06}
babble: {probability: 0.2, snr: [6, 22]}
reverb: {path: "${data.root}/rooms", probability: 0.12}
telephone: {probability: 0.2, low: [20, 400]}
