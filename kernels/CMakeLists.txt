add_library(lockstep_kernels STATIC
  collectives/group.cpp
  collectives/launch.cpp
  collectives/roll_call.cpp
  collectives/signals.cpp
  collectives/thread_pool.cpp
  collectives/threads.cpp
  cpu/cpu.cpp
  cpu/targets.cpp
  cpu/workers.cpp
  cuda/choice.cpp
  devices/cores.cpp
  devices/device.cpp
  devices/hosts.cpp
  devices/limits.cpp
  inventory/facts.cpp
  inventory/nvml.cpp
  math/order_pattern.cpp
  math/tensor_core.cpp
  numbers/portable.cpp
  ops/backend.cpp
  ops/case.cpp
  ops/json.cpp
  ops/op_list.cpp
  ops/ops.cpp
  ops/profiler.cpp
  ops/recompute.cpp
  ops/tensor.cpp
  reference/attention.cpp
  reference/block_attention.cpp
  reference/layers.cpp
  reference/reference.cpp
  reference/sums.cpp
  support/console.cpp
  support/file.cpp
  support/hash.cpp
  support/json.cpp
  support/subprocess.cpp
  support/text.cpp
  support/unicode.cpp
  support/value.cpp
  support/yaml.cpp)
target_include_directories(lockstep_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep_kernels
  PUBLIC fmt::fmt
  PRIVATE ${CMAKE_DL_LIBS} MPI::MPI_CXX Threads::Threads nlohmann_json::nlohmann_json PkgConfig::HIGHWAY
    PkgConfig::HWLOC PkgConfig::ICU PkgConfig::XXHASH PkgConfig::YAML)
set_source_files_properties(cpu/targets.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)

add_library(lockstep_faults STATIC faults/fault.cpp faults/injector.cpp faults/instructions.cpp faults/ptx.cpp)
target_link_libraries(lockstep_faults PUBLIC lockstep_kernels)

add_subdirectory(cuda)
