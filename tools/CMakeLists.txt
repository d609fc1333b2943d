add_library(lockstep_tools OBJECT
  lockstep/assessment.cpp
  lockstep/campaign.cpp
  lockstep/command_line.cpp
  lockstep/diff.cpp
  lockstep/doctor.cpp
  lockstep/doctor_storage.cpp
  lockstep/eval.cpp
  lockstep/export.cpp
  lockstep/fleet.cpp
  lockstep/generate.cpp
  lockstep/inspect.cpp
  lockstep/job.cpp
  lockstep/links.cpp
  lockstep/log.cpp
  lockstep/main.cpp
  lockstep/profile.cpp
  lockstep/quarantine.cpp
  lockstep/reproduce.cpp
  lockstep/rewind.cpp
  lockstep/sample.cpp
  lockstep/scan.cpp
  lockstep/sentinel.cpp
  lockstep/telemetry.cpp
  lockstep/train.cpp
  lockstep/triage.cpp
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
  add_executable(kernel_bench benchmarks/kernels.cpp benchmarks/peak.cpp)
  target_link_libraries(kernel_bench PRIVATE lockstep_trainer ${CMAKE_DL_LIBS})
  set_source_files_properties(benchmarks/peak.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
  set_target_properties(kernel_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
