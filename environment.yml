# All that the build needs, without root: see docs/install.md.
name: lockstep
channels: [conda-forge]
dependencies:
  - cxx-compiler
  - c-compiler
  - cmake>=3.25
  - ninja
  - pkg-config
  - openmpi>=5
  - hdf5>=1.14=nompi*
  - libhwy>=1.0.3
  - fmt
  - yaml-cpp
  - cli11
  - nlohmann_json
  - xxhash>=0.8
  - libboost-headers
  - libhwloc>=2.5
  - icu
  - gtest
