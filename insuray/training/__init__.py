"""The classifier loop and the GAN loop. Neither needs Ray."""
