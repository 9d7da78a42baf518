"""Pipeline steps: load a film, choose a view of it, vary its looks, pack it."""
