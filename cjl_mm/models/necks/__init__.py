"""Ways to join the ViT and the CNN. Each neck's last map is the one for landmarks."""
