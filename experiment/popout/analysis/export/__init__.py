"""Write a study as a BIDS dataset, with maps for saliency benchmarks among its derivatives."""
