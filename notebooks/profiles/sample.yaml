# The bundled, model-written sample with real models: minutes on 2 cores.
# Its values are the defaults in the notebooks' parameter cells, so it sets none.
