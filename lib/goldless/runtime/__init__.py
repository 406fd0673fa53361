"""What every model run needs, in any notebook: a device, downloads, training and a cache."""
