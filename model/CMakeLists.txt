add_library(lockstep_model STATIC
  architecture.cpp
  builder.cpp
  hub/config.cpp
  hub/names.cpp
  transformer.cpp)
target_link_libraries(lockstep_model PUBLIC lockstep_kernels)
