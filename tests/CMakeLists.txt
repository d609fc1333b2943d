find_package(GTest REQUIRED)

add_compile_options($<$<CONFIG:Release>:-O1>)

add_library(op_cases STATIC kernels/op_cases.cpp)
target_link_libraries(op_cases PUBLIC lockstep_kernels)

add_executable(unit_tests
  checkpoint/storage_test.cpp
  fuzz/readers.cpp
  fuzz/readers_test.cpp
  kernels/backends_test.cpp
  kernels/faults_test.cpp
  kernels/math_test.cpp
  kernels/roll_call_test.cpp
  kernels/tensor_core_test.cpp
  model/transformer_test.cpp
  trainer/allocation_test.cpp
  trainer/config_test.cpp
  trainer/guards_test.cpp
  trainer/job_test.cpp
  trainer/judge_test.cpp
  trainer/recovery_test.cpp
  trainer/sharding_test.cpp
  trainer/step_test.cpp
  triage/campaign_test.cpp
  triage/diagnosis_test.cpp
  triage/fleet_test.cpp
  triage/evidence_test.cpp)
target_link_libraries(unit_tests PRIVATE op_cases lockstep_campaign GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(unit_tests PRIVATE <gtest/gtest.h> <filesystem> <functional> <kernels/support/format.h>)
compile_by_folder(unit_tests)
add_test(NAME unit_tests COMMAND unit_tests)

add_executable(simulator simulator/cluster.cpp simulator/main.cpp simulator/oracle.cpp simulator/scenario.cpp)
set(initialize_parameter _ZN8lockstep20initialize_parameterERKNS_9ParameterEmlSt4spanIfLm18446744073709551615EE)
target_compile_definitions(simulator PRIVATE INITIALIZE_PARAMETER="${initialize_parameter}")
target_link_options(simulator PRIVATE LINKER:--wrap=${initialize_parameter})
target_link_libraries(simulator PRIVATE lockstep_triage lockstep_faults)
compile_by_folder(simulator)

add_executable(wear_drill wear/main.cpp wear/model.cpp)
target_link_libraries(wear_drill PRIVATE lockstep_triage)
compile_by_folder(wear_drill)

# What tools/drills/portability.sh runs with other compilers and on other processors.
add_executable(portable_tests EXCLUDE_FROM_ALL kernels/backends_test.cpp trainer/step_test.cpp)
target_link_libraries(portable_tests PRIVATE op_cases lockstep_trainer lockstep_faults GTest::gtest_main)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_readers fuzz/fuzzer.cpp fuzz/readers.cpp)
  target_link_libraries(fuzz_readers PRIVATE lockstep_triage lockstep_faults)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
  target_compile_definitions(fuzz_readers PRIVATE LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

add_library(bad_disk MODULE bad_disk.cpp)
target_link_libraries(bad_disk PRIVATE ${CMAKE_DL_LIBS})

# A stand-in for NVML, which tests put on the library path.
add_library(nvidia-ml SHARED cuda/emulator/nvml.cpp)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/nvml)

if(LOCKSTEP_HAS_CUDA)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_subdirectory(cuda)
endif()
