add_library(lockstep_campaign STATIC
  campaign.cpp
  coverage.cpp
  instruction/child.cpp
  instruction/gpu.cpp
  long_term.cpp
  output.cpp
  page.cpp
  results/trial_log.cpp
  results/duplication.cpp
  results/protection.cpp
  results/summary.cpp
  results/table.cpp
  trials.cpp
  workloads/inference.cpp
  workloads/scenario.cpp
  workloads/settings.cpp
  workloads/strike.cpp
  workloads/training.cpp
  workloads/specimen.cpp)
target_link_libraries(lockstep_campaign PUBLIC lockstep_triage lockstep_faults)

# Only version 4 has this header.
find_path(ZYDIS_INCLUDE_DIR Zydis/Disassembler.h)
find_library(ZYDIS_LIBRARY Zydis)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND ZYDIS_INCLUDE_DIR AND ZYDIS_LIBRARY)
  target_sources(lockstep_campaign PRIVATE instruction/instruction.cpp instruction/tracee.cpp instruction/x86.cpp)
  target_include_directories(lockstep_campaign SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
  target_link_libraries(lockstep_campaign PRIVATE ${ZYDIS_LIBRARY})
else()
  target_sources(lockstep_campaign PRIVATE instruction/instruction_absent.cpp)
endif()
