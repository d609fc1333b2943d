add_library(lockstep_trainer STATIC
  config/complete.cpp
  config/config.cpp
  config/keys.cpp
  config/reader.cpp
  config/schema.cpp
  data/corpus.cpp
  data/dataset.cpp
  data/npy.cpp
  data/overlap.cpp
  data/shard.cpp
  data/tokenizer.cpp
  guards/alarm.cpp
  guards/exact.cpp
  guards/overflow.cpp
  guards/probes.cpp
  guards/shards.cpp
  guards/statistics.cpp
  healing/healer.cpp
  healing/incidents.cpp
  healing/recovery.cpp
  healing/roster.cpp
  inference/batcher.cpp
  inference/choices.cpp
  inference/decoder.cpp
  inference/inference.cpp
  inference/pass_guards.cpp
  inference/sampling.cpp
  inference/saved_model.cpp
  inference/scorer.cpp
  judge/first_state.cpp
  judge/judge.cpp
  judge/microbatches.cpp
  judge/poll.cpp
  judge/rounds.cpp
  judge/update.cpp
  judge/verdict.cpp
  judge/witnesses.cpp
  launch/plan.cpp
  launch/pretrained.cpp
  monitor/events.cpp
  monitor/progress.cpp
  partition/partition.cpp
  partition/sharded_optimizer.cpp
  partition/sharded_update.cpp
  partition/sharded_weights.cpp
  partition/state_io.cpp
  partition/traffic.cpp
  run/cross_check.cpp
  run/footprint.cpp
  run/interrupts.cpp
  run/loop.cpp
  run/train.cpp
  run/validation.cpp
  schedule/instruments.cpp
  schedule/moves.cpp
  schedule/sharding.cpp
  schedule/step_ops.cpp
  serving/answer_log.cpp
  serving/divergence.cpp
  serving/panel.cpp
  serving/requests.cpp
  serving/server.cpp
  serving/settings.cpp
  serving/text_codec.cpp
  step/abft.cpp
  step/known_answers.cpp
  step/known_blocks.cpp
  step/optimizer.cpp
  step/reading.cpp
  step/replay_class.cpp
  step/stepper.cpp
  store/audit.cpp
  store/checkpointer.cpp
  store/job_writer.cpp
  store/run_writer.cpp
  store/saver.cpp
  store/team.cpp
  workload/finding.cpp
  workload/job_record.cpp
  workload/vote.cpp)
target_link_libraries(lockstep_trainer PUBLIC lockstep_model lockstep_checkpoint)

# The command carries the Python package's tokenizer service, so that the two cannot be of different versions.
set(service ${PROJECT_SOURCE_DIR}/tools/python/lockstep/text.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${service})
file(READ ${service} service_text)
file(CONFIGURE OUTPUT text_service.inc CONTENT "R\"python(@service_text@)python\"\n" @ONLY)
target_include_directories(lockstep_trainer PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
