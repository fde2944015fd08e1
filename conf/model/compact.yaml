# Residual blocks of a BiRNN and a dense layer: 3.5 M parameters.
defaults: [compact_schema]
