# Superposed noise, as in Deep Speech. Set augment.noise.path to a folder of recordings.
noise: {probability: 0.6, snr: [2, 20], layers: 4}
lombard: {probability: 0.1}
