"""Running the notebooks: their order, parameters, profiles and run folders."""
