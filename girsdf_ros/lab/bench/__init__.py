"""`girsdf bench`: our speed beside that of two baselines, which live here and nowhere else."""
