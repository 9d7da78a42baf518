"""Films, label files, result files and model folders. No torch."""
