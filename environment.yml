# What `./dev` needs to build and test pixact. The linters, the CUDA compiler and the benchmark
# peers are larger, so `./dev` adds them from environments/ when a command first needs them.
name: pixact
channels:
  - conda-forge
dependencies:
  - gxx=14
  - sysroot_linux-64=2.28
  - cmake>=3.28
  - ninja
  - ccache
  - pkg-config
  - python=3.12
  - numpy
  - pillow
  - tifffile
  - pytest
  - hypothesis
  - scipy
  - scikit-image
  - dask-core
  - distributed
  - nanobind>=2.10
  - libhwy>=1.3
  - tbb-devel
  - libjpeg-turbo>=3
  - libpng
  - libtiff
  - zlib
  - cli11
  - indicators
  - cpp-httplib>=0.43
  - nlohmann_json
  - gtest
  - gmock
