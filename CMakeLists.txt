cmake_minimum_required(VERSION 3.25)
project(lockstep VERSION 0.1.0 DESCRIPTION "Transformer trainer that finds the device that silently miscomputes"
  LANGUAGES C CXX)

option(LOCKSTEP_TESTS "Build the tests and benchmarks" OFF)
option(LOCKSTEP_CUDA "Build the CUDA back end, if there is a toolkit with NCCL" ON)
option(LOCKSTEP_UNITY "Compile the files of each folder as one" ON)
option(LOCKSTEP_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# An installed binary must find the site's own MPI and HDF5 again, whatever modules are loaded.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# The same bits on every machine: the compiler may neither fuse nor reorder floating-point operations.
set(flags -ffp-contract=off -fno-fast-math -fno-math-errno -Wall -Wextra $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 warns of overlap inside std::string's own operator+ (GCC bug 105329).
  list(APPEND flags -Wno-restrict)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 14 and 15 give pages of these from inlined library code, on paths that cannot be taken.
  list(APPEND flags -Wno-array-bounds -Wno-dangling-pointer -Wno-maybe-uninitialized -Wno-stringop-overread)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

if(LOCKSTEP_CUDA)
  find_package(CUDAToolkit 12 QUIET)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} $ENV{NCCL_HOME}/include)
  if(CUDAToolkit_FOUND AND NCCL_INCLUDE_DIR)
    set(LOCKSTEP_HAS_CUDA ON)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
    # Code for sm_80 serves sm_86 and sm_89 too.
    set(CMAKE_CUDA_ARCHITECTURES 80 90 CACHE STRING "")
    string(REGEX REPLACE "-(real|virtual)" "" LOCKSTEP_GPUS "${CMAKE_CUDA_ARCHITECTURES}")
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_RUNTIME_LIBRARY None)
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
    enable_language(CUDA)
    # Debian 12's CMake is one patch release short of knowing this.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  elseif(CUDAToolkit_FOUND)
    message(WARNING "CUDA is here and nccl.h is not, so this build is for CPUs only. Install NCCL, or set NCCL_HOME.")
  endif()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/crc.hpp REQUIRED)
include_directories(SYSTEM ${BOOST_INCLUDE_DIR} third_party)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.5)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy>=1.0.3)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)

# Most of the time that a file takes goes to the headers, so the files of one folder are compiled as one.
function(compile_by_folder)
  foreach(target ${ARGN})
    get_target_property(sources ${target} SOURCES)
    get_target_property(base ${target} SOURCE_DIR)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${LOCKSTEP_UNITY} UNITY_BUILD_MODE GROUP)
  endforeach()
endfunction()

add_subdirectory(kernels)
add_subdirectory(model)
add_subdirectory(checkpoint)
add_subdirectory(trainer)
add_subdirectory(triage)
add_subdirectory(tools)
if(LOCKSTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(tools/cmake/install.cmake)

compile_by_folder(lockstep_kernels lockstep_model lockstep_checkpoint lockstep_trainer lockstep_triage lockstep_campaign
  lockstep_tools)

# These spend their time in the kernels, and build a third faster so.
foreach(name triage campaign tools)
  target_compile_options(lockstep_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

set(usual_headers <algorithm> <chrono> <cmath> <filesystem> <functional> <future> <map> <memory> <optional> <set> <span>
  <string> <variant> <vector> <kernels/support/format.h>)
list(TRANSFORM usual_headers REPLACE "^<(.*)>$" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
foreach(name kernels checkpoint trainer triage campaign tools)
  target_precompile_headers(lockstep_${name} PRIVATE ${usual_headers})
endforeach()
