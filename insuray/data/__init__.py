"""Reading, cropping and splitting the user's images."""
