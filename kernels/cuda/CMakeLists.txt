# lockstep_cuda is the back end, or in a build without CUDA the few lines that say so.
if(NOT LOCKSTEP_HAS_CUDA)
  add_library(lockstep_cuda STATIC absent.cpp)
  target_link_libraries(lockstep_cuda PUBLIC lockstep_kernels)
  return()
endif()

set(host backend.cpp products/chains.cpp nccl_group.cpp launch/modules.cpp launch/runtime.cpp products/tensor_cores.cpp launch/watchdog.cpp)
set(device layers/attention.cu layers/fused_attention.cu layers/layers.cu layers/loss.cu products/mma_product.cu layers/norms.cu layers/paged.cu products/order_probe.cu products/product.cu layers/sums.cu)

# The tests link these objects to stand-ins for NVIDIA's libraries.
add_library(lockstep_cuda_objects OBJECT ${host} ${device})
target_include_directories(lockstep_cuda_objects SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
target_link_libraries(lockstep_cuda_objects PUBLIC lockstep_kernels Threads::Threads ${CMAKE_DL_LIBS})
list(JOIN LOCKSTEP_GPUS ", sm_" targets)
list(JOIN LOCKSTEP_GPUS ",sm_" codes)
set_source_files_properties(backend.cpp PROPERTIES COMPILE_DEFINITIONS "LOCKSTEP_CUDA_TARGETS=\"sm_${targets}\"")
# All machine code is made from one PTX text, which a newer GPU's driver compiles and the emulator runs.
set_target_properties(lockstep_cuda_objects PROPERTIES CUDA_ARCHITECTURES OFF)
# As on the CPU, nothing may be fused, approximated or flushed to zero. fmt 9 needs telling that nvcc has constexpr.
set(nvcc_flags --fmad=false --ftz=false --prec-div=true --prec-sqrt=true --expt-relaxed-constexpr --extended-lambda
  -DFMT_USE_CONSTEXPR=1 -Xcompiler=-ffp-contract=off -Xptxas=-warn-spills -Xfatbin=-compress=false
  "-gencode=arch=compute_80,code=[sm_${codes},compute_80]" $<$<BOOL:${LOCKSTEP_WERROR}>:--Werror=all-warnings>)
target_compile_options(lockstep_cuda_objects PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")

add_library(lockstep_cuda STATIC)
target_link_libraries(lockstep_cuda PUBLIC lockstep_kernels PRIVATE lockstep_cuda_objects CUDA::cudart_static)
# cuBLASLt and NCCL are loaded when first needed. LD_LIBRARY_PATH comes first, then where this build found them.
target_link_options(lockstep_cuda INTERFACE "LINKER:--enable-new-dtags,-rpath,${CUDAToolkit_LIBRARY_DIR}")
