"""A 3D renderer of insulator strings and line hardware: models → shading → raster → camera."""
