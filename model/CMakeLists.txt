add_library(lockstep_model STATIC
  architecture.cpp
  builder.cpp
  hub_config.cpp
  hub_names.cpp
  transformer.cpp)
target_link_libraries(lockstep_model PUBLIC lockstep_kernels)
