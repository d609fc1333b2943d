add_library(lockstep_trainer STATIC
  choices.cpp
  config/complete.cpp
  config/config.cpp
  config/keys.cpp
  data/corpus.cpp
  data/dataset.cpp
  data/shard.cpp
  finding.cpp
  guards/exact.cpp
  guards/vote.cpp
  journal.cpp
  loop.cpp
  optimizer.cpp
  plan.cpp
  pretrained.cpp
  replay_class.cpp
  sampler.cpp
  saved_model.cpp
  scorer.cpp
  self_test.cpp
  step_ops.cpp
  stepper.cpp)
target_link_libraries(lockstep_trainer PUBLIC lockstep_model lockstep_checkpoint)
