"""Learn landmarks from a few films in seconds, by ridge regression on a frozen network's features.

A landmark is found in two steps:

1. A first guess. Beside a model, its own landmarks serve as *anchors*, from which ``shapes``
   interpolates the new ones. Without a model, the guess is the peak of a heatmap (``heatmaps``).
2. Cascaded regression from the guess to the point (``cascade``), in a view of the film in which
   the landmarks have their mean position, size and rotation.

``fitting`` learns both steps, and ``locating`` runs them on a new film.
"""
