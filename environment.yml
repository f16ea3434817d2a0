# Everything that ./dev installs. The build strings pin packages whose newer builds need a newer
# libstdc++ than GCC 12's.
name: trine
channels:
  - conda-forge
dependencies:
  # Build tools
  - cmake>=3.26
  - ninja
  - ccache
  - patchelf
  - lld=22.1.0
  # The library
  - libhwy=1.4.0
  - sleef=3.9.0
  - openblas=0.3.34=pthreads*
  - eigen=5.0
  - fast_float
  - dlpack>=1.1
  - zlib
  - nlohmann_json
  - wgpu-native=27.0.4.0
  - webgpu-headers=0.0.0.2024.11.12.bac5208
  # Several ranks
  - mpich>=4.2
  # The Python package
  - nanobind=2.12
  - scikit-build-core
  - pytest
  - hypothesis
  # WebGPU without a GPU
  - libvulkan-loader
  - mesa-lavapipe=26.2.3
  # What NVIDIA's Vulkan driver needs on a bare server, for the bundle
  - libegl
  - xorg-libxext
  # The examples
  - libpng
  - pcre2>=10.40
  # Tests and benchmarks
  - gtest=1.17.0=h84d6215_1
  - benchmark=1.9.5=hecca717_0
  - python=3.12
  - numpy>=2.3
  - ml_dtypes
  - scikit-learn  # for the examples' data, and the tests of its Array API mode
  - safetensors
  - scipy
  - mpmath
  # Linters, pinned since their verdicts change. clang-22 holds the headers that clang-tidy needs.
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - ruff=0.16.9
  - mypy=1.20.0
