add_library(lockstep_tools OBJECT
  lockstep/assessment.cpp
  lockstep/command_line.cpp
  lockstep/consent.cpp
  lockstep/generate.cpp
  lockstep/job.cpp
  lockstep/machines/doctor.cpp
  lockstep/machines/doctor_job.cpp
  lockstep/machines/doctor_storage.cpp
  lockstep/machines/fleet.cpp
  lockstep/machines/links.cpp
  lockstep/machines/quarantine.cpp
  lockstep/machines/scan.cpp
  lockstep/machines/sentinel.cpp
  lockstep/machines/telemetry.cpp
  lockstep/main.cpp
  lockstep/output_file.cpp
  lockstep/profile.cpp
  lockstep/runs/campaign.cpp
  lockstep/runs/diff.cpp
  lockstep/runs/eval.cpp
  lockstep/runs/export.cpp
  lockstep/runs/infer.cpp
  lockstep/runs/inspect.cpp
  lockstep/runs/log.cpp
  lockstep/runs/reproduce.cpp
  lockstep/runs/rewind.cpp
  lockstep/runs/sample.cpp
  lockstep/runs/train.cpp
  lockstep/runs/triage.cpp
  lockstep/verification.cpp
  lockstep/version.cpp)
target_link_libraries(lockstep_tools PUBLIC lockstep_campaign PRIVATE CLI11::CLI11)

# Looked up at every build, and rewritten only when it changes.
add_custom_target(commit BYPRODUCTS commit.h COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
  -DVERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/tools/cmake/commit.cmake)
add_dependencies(lockstep_tools commit)
target_include_directories(lockstep_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(lockstep)
target_link_libraries(lockstep PRIVATE lockstep_tools lockstep_cuda)
set_target_properties(lockstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(LOCKSTEP_TESTS)
  add_subdirectory(python)
  add_executable(kernel_bench benchmarks/kernels.cpp benchmarks/peak.cpp)
  target_link_libraries(kernel_bench PRIVATE lockstep_trainer ${CMAKE_DL_LIBS})
  set_source_files_properties(benchmarks/peak.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
  set_target_properties(kernel_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
