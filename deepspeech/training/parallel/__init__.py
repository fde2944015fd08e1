"""Training on several processes: data parallelism, and the BiRNN split in time."""
