"""The image set: how it is drawn, listed, checked and imported."""
