add_library(gpu_test_cases OBJECT gpu_test.cpp)
target_link_libraries(gpu_test_cases PUBLIC op_cases lockstep_trainer GTest::gtest_main)

add_executable(gpu_tests)
target_link_libraries(gpu_tests PRIVATE gpu_test_cases lockstep_cuda)

find_library(BOOST_CONTEXT boost_context)
if(BOOST_CONTEXT)
  # The same kernel sources, as host C++, with the emulator's simt.h found first.
  set_source_files_properties(${LOCKSTEP_KERNEL_SOURCES} PROPERTIES LANGUAGE CXX)
  add_library(emulator OBJECT ${LOCKSTEP_KERNEL_SOURCES}
    emulator/cublas.cpp emulator/nccl.cpp emulator/runtime.cpp emulator/threads.cpp)
  target_include_directories(emulator BEFORE PRIVATE emulator/shadow)
  target_compile_options(emulator PRIVATE -fno-strict-aliasing)
  target_link_libraries(emulator PUBLIC lockstep_cuda_host ${BOOST_CONTEXT})

  add_executable(lockstep-emulated)
  target_link_libraries(lockstep-emulated PRIVATE lockstep_tools emulator lockstep_cuda_host)
  add_executable(emulated_tests emulator_test.cpp)
  target_link_libraries(emulated_tests PRIVATE gpu_test_cases emulator lockstep_cuda_host)
  target_compile_definitions(emulated_tests PRIVATE LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # The back end looks cuBLASLt and NCCL up by name, and must find the stand-ins.
  set_target_properties(lockstep-emulated emulated_tests PROPERTIES ENABLE_EXPORTS ON)
endif()

# For the test that reads nvcc's output.
list(JOIN LOCKSTEP_NVCC_FLAGS "\n" flags)
file(WRITE ${PROJECT_BINARY_DIR}/tests/nvcc-command.txt "${CMAKE_CUDA_COMPILER}\n${flags}\n")
