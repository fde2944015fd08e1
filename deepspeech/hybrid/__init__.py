"""The context-dependent DNN-HMM (Seide, Li and Yu, 2011). Only its experiment and its model folders load this."""
