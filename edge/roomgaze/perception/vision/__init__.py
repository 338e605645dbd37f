"""The TFLite seam, the head detector, head crops and the pose network."""
