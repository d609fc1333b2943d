# lockstep_cuda is the back end, or in a build without CUDA the few lines that say so.
if(NOT LOCKSTEP_HAS_CUDA)
  add_library(lockstep_cuda STATIC absent.cpp)
  target_link_libraries(lockstep_cuda PUBLIC lockstep_kernels)
  return()
endif()

set(host backend.cpp nccl_group.cpp runtime.cpp tensor_cores.cpp watchdog.cpp)
set(device attention.cu layers.cu product.cu sums.cu)
list(TRANSFORM device PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(LOCKSTEP_KERNEL_SOURCES ${device} CACHE INTERNAL "")
# As on the CPU, nothing may be fused, approximated or flushed to zero. fmt 9 needs telling that nvcc has constexpr.
set(LOCKSTEP_NVCC_FLAGS --fmad=false --ftz=false --prec-div=true --prec-sqrt=true --expt-relaxed-constexpr
  --extended-lambda -DFMT_USE_CONSTEXPR=1 CACHE INTERNAL "")

# The tests link this half to stand-ins for NVIDIA's libraries.
add_library(lockstep_cuda_host OBJECT ${host})
target_include_directories(lockstep_cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
target_link_libraries(lockstep_cuda_host PUBLIC lockstep_kernels Threads::Threads ${CMAKE_DL_LIBS})
string(REPLACE ";" ", " targets "${CMAKE_CUDA_ARCHITECTURES}")
string(REGEX REPLACE "([0-9]+)(-real)?" "sm_\\1" targets "${targets}")
target_compile_definitions(lockstep_cuda_host PRIVATE "LOCKSTEP_CUDA_TARGETS=\"${targets}\"")

add_library(lockstep_cuda STATIC ${device})
target_link_libraries(lockstep_cuda PUBLIC lockstep_kernels PRIVATE lockstep_cuda_host CUDA::cudart_static)
target_compile_options(lockstep_cuda PRIVATE ${LOCKSTEP_NVCC_FLAGS} -Xcompiler=-ffp-contract=off --threads=0
  -Xptxas=-warn-spills $<$<BOOL:${LOCKSTEP_WERROR}>:--Werror=all-warnings>)
# cuBLASLt and NCCL are loaded when first needed. LD_LIBRARY_PATH comes first, then where this build found them.
target_link_options(lockstep_cuda INTERFACE "LINKER:--enable-new-dtags,-rpath,${CUDAToolkit_LIBRARY_DIR}")
