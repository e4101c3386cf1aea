# rattler-build build --recipe packaging/conda --channel conda-forge
context:
  version: "0.1.0"

package:
  name: dramlens
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  python:
    entry_points:
      - dramlens = dramlens.__main__:main
  script: ${{ PYTHON }} -m pip install . --no-deps --no-build-isolation --config-settings cmake.define.DRAMLENS_CUDA=ON

requirements:
  build:
    - gcc_linux-64 13.*
    - gxx_linux-64 13.*
    - sysroot_linux-64 2.28.*
    - cuda-nvcc_linux-64 13.0.*
    - cmake
    - ninja
  host:
    - python
    - pip
    - scikit-build-core
    - cuda-version 13.0.*
    - cuda-cudart-dev
    - cuda-cupti-dev
    - cuda-driver-dev
    - cuda-nvtx-dev
    - cli11
    - elfutils
    - fmt
    - libsqlite
    - nlohmann_json
    - tomlplusplus
    - xxhash
    - zlib
  run:
    - python
    - cuda-cupti >=13,<14

tests:
  - python:
      imports: [dramlens]
      pip_check: false  # conda has CUPTI under another name than NVIDIA's wheel
  - script:
      - dramlens metrics --chip GH100 dram__bytes_read

about:
  summary: A GPU profiler that says where each kernel's DRAM bytes came from
