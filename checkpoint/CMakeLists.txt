add_library(lockstep_checkpoint STATIC
  background_writer.cpp
  checkpoint.cpp
  fleet.cpp
  frames.cpp
  hdf5.cpp
  ledger.cpp
  metrics.cpp
  records.cpp
  reproducer.cpp
  run_folder.cpp
  run_lock.cpp
  safetensors.cpp
  schedule.cpp
  seal.cpp
  tensorboard.cpp)
target_link_libraries(lockstep_checkpoint PUBLIC lockstep_kernels Threads::Threads PRIVATE HDF5::HDF5)
