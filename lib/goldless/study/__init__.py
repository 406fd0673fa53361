"""Running notebooks 00 to 12: their order, parameters, measurements, run folders and claims."""
