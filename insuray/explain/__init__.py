"""`insuray explain`: the responses of a finished study's classifiers to any images. It starts no Ray."""
