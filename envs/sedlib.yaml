# micromamba create -f envs/sedlib.yaml, or `snakemake --sdm conda` to run each job in it.
name: sedlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch>=2.13
  - charset-normalizer>=3.4
  - filelock
  - h5py
  - jinja2
  - matplotlib-base
  - numba
  - numpy
  - pooch
  - psutil
  - pydantic>=2
  - pysoundfile
  - pyyaml
  - rich
  - safetensors
  - scipy
  - soxr-python
  - typer
  - pip
  - pip:
      - onnx-ir>=1.2 # from PyPI, to share tensorboard's protobuf
      - onnxscript>=0.7
      - python-calamine>=0.12
      - snakemake>=9.27 # not on conda-forge
      - snakemake-executor-plugin-slurm
      - tensorboard # conda-forge's wants another protobuf than its PyTorch
