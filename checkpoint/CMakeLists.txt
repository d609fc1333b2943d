add_library(lockstep_checkpoint STATIC
  formats/hdf5.cpp
  formats/seal.cpp
  ledger/frames.cpp
  ledger/index.cpp
  ledger/ledger.cpp
  ledger/records.cpp
  run/commands.cpp
  run/device_history.cpp
  run/events.cpp
  run/folder.cpp
  run/lock.cpp
  run/measurements.cpp
  run/metrics.cpp
  run/node_names.cpp
  run/parent.cpp
  run/rewind.cpp
  run/tensorboard.cpp
  state/checkpoint.cpp
  state/safetensors.cpp
  state/schedule.cpp
  state/snapshot.cpp
  state/stored_state.cpp)
target_link_libraries(lockstep_checkpoint PUBLIC lockstep_kernels Threads::Threads PRIVATE HDF5::HDF5)
