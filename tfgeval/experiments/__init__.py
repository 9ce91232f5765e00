"""Fixed experiments: protocols, perturbations, sweeps and the timing of outside systems."""
