# The Python package's C library. pip builds this folder alone, and the project's own build includes it.
# It needs three libraries' headers, and when it runs only the C library, so that nothing can clash with PyTorch's.
cmake_minimum_required(VERSION 3.25)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
if(SKBUILD)
  project(lockstep_python VERSION ${SKBUILD_PROJECT_VERSION} LANGUAGES CXX)
endif()

foreach(header fmt/format.h nlohmann/json.hpp xxhash.h)
  string(MAKE_C_IDENTIFIER "folder_of_${header}" folder)
  find_path(${folder} ${header} HINTS $ENV{CONDA_PREFIX}/include)
  if(NOT ${folder})
    message(FATAL_ERROR "${header} was not found. Install libfmt-dev, nlohmann-json3-dev and libxxhash-dev, or "
      "conda-forge's fmt, nlohmann_json and xxhash.")
  endif()
  list(APPEND header_folders ${${folder}})
endforeach()

set(engine
  checkpoint/formats/seal.cpp
  checkpoint/ledger/frames.cpp
  checkpoint/ledger/index.cpp
  checkpoint/ledger/ledger.cpp
  checkpoint/ledger/records.cpp
  checkpoint/run/commands.cpp
  checkpoint/run/device_history.cpp
  checkpoint/run/folder.cpp
  checkpoint/run/lock.cpp
  checkpoint/run/node_names.cpp
  checkpoint/state/schedule.cpp
  checkpoint/state/snapshot.cpp
  kernels/devices/device.cpp
  kernels/devices/hosts.cpp
  kernels/support/console.cpp
  kernels/support/file.cpp
  kernels/support/hash.cpp
  kernels/support/json.cpp
  kernels/support/text.cpp
  kernels/support/value.cpp
  trainer/guards/alarm.cpp
  trainer/guards/exact.cpp
  trainer/judge/rounds.cpp
  trainer/judge/verdict.cpp
  trainer/store/job_writer.cpp
  trainer/workload/finding.cpp
  trainer/workload/job_record.cpp
  trainer/workload/vote.cpp)
list(TRANSFORM engine PREPEND ${root})
add_library(lockstep_python SHARED ${engine} engine/calls.cpp engine/digests.cpp)
set_target_properties(lockstep_python PROPERTIES OUTPUT_NAME lockstep CXX_STANDARD 20 CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 13
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/lockstep)
target_include_directories(lockstep_python PRIVATE ${root})
target_include_directories(lockstep_python SYSTEM PRIVATE ${header_folders})
target_compile_definitions(lockstep_python PRIVATE FMT_HEADER_ONLY XXH_INLINE_ALL LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_compile_options(lockstep_python PRIVATE -O1 -ffp-contract=off -ffunction-sections -fdata-sections)
set_source_files_properties(engine/digests.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)
# What the package never calls is dropped, and with it the need for MPI, HDF5 and the rest.
target_link_options(lockstep_python PRIVATE -pthread -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--no-undefined,--exclude-libs,ALL,--version-script,${CMAKE_CURRENT_LIST_DIR}/engine/exports.map)

if(SKBUILD)
  install(TARGETS lockstep_python DESTINATION lockstep)
else()
  # With these, PYTHONPATH=BUILD/python gives the package of this checkout.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR} lockstep/*.py)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/lockstep)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_LIST_DIR}/${module} ${PROJECT_BINARY_DIR}/python/${module} SYMBOLIC)
  endforeach()
endif()
