add_library(lockstep_campaign STATIC
  campaign.cpp
  child.cpp
  coverage.cpp
  inference.cpp
  logbook.cpp
  long_term.cpp
  output.cpp
  page.cpp
  protection.cpp
  scenario.cpp
  settings.cpp
  strike.cpp
  summary.cpp
  table.cpp
  training.cpp
  trials.cpp
  workload.cpp)
target_link_libraries(lockstep_campaign PUBLIC lockstep_triage lockstep_faults)

# Only version 4 has this header.
find_path(ZYDIS_INCLUDE_DIR Zydis/Disassembler.h)
find_library(ZYDIS_LIBRARY Zydis)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND ZYDIS_INCLUDE_DIR AND ZYDIS_LIBRARY)
  target_sources(lockstep_campaign PRIVATE instruction.cpp tracee.cpp x86.cpp)
  target_include_directories(lockstep_campaign SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
  target_link_libraries(lockstep_campaign PRIVATE ${ZYDIS_LIBRARY})
else()
  target_sources(lockstep_campaign PRIVATE instruction_absent.cpp)
endif()
