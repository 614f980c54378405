"""From a model and its rows to certificates: one budget for delta, and one loop over the cells."""
