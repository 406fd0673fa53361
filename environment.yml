# The conda route to the environment of ./run_all.sh. constraints.txt holds the versions.
name: goldless
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
