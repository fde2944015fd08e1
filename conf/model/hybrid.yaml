# Dense layers over a window of frames, with an output for each tied triphone state. See experiment=hybrid.
defaults: [hybrid_schema]
