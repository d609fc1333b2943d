add_library(gpu_test_cases OBJECT gpu_test.cpp)
target_link_libraries(gpu_test_cases PUBLIC op_cases lockstep_trainer GTest::gtest_main)

add_executable(gpu_tests)
target_link_libraries(gpu_tests PRIVATE gpu_test_cases lockstep_cuda)

add_library(ptx STATIC ptx/arithmetic.cpp ptx/interpreter.cpp ptx/matrices.cpp ptx/parser.cpp)
target_link_libraries(ptx PUBLIC lockstep_kernels)
# It runs only where it is built, and a warp's lanes go well into the host's vectors.
target_compile_options(ptx PRIVATE -march=native -O3)

# The back end's own objects, nvcc's code included, with stand-ins in the place of NVIDIA's libraries.
add_library(emulator OBJECT emulator/cublas.cpp emulator/kernels.cpp emulator/nccl.cpp emulator/runtime.cpp)
target_link_libraries(emulator PUBLIC lockstep_cuda_objects ptx)
target_compile_options(emulator PRIVATE -O2)

add_executable(lockstep-emulated)
target_link_libraries(lockstep-emulated PRIVATE lockstep_tools)
add_executable(emulated_tests emulator_test.cpp interpreter_test.cpp rewriter_test.cpp)
target_link_libraries(emulated_tests PRIVATE gpu_test_cases lockstep_faults)
add_executable(gpu_estimate estimate/block_cost.cpp estimate/h100.cpp estimate/main.cpp)
target_link_libraries(gpu_estimate PRIVATE lockstep_trainer)
foreach(program lockstep-emulated emulated_tests gpu_estimate)
  target_link_libraries(${program} PRIVATE emulator lockstep_cuda_objects)
  # The back end looks cuBLASLt and NCCL up by name, and must find the stand-ins.
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)
endforeach()
