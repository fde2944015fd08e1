"""From transcripts to a DNN-HMM. Unlike the rest of the hybrid, this needs PyTorch."""
