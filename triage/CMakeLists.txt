add_library(lockstep_triage STATIC
  diff.cpp
  from_record.cpp
  hearing.cpp
  inspect.cpp
  live.cpp
  replay.cpp
  report.cpp
  run_referee.cpp
  search.cpp
  subject.cpp
  triage.cpp)
target_link_libraries(lockstep_triage PUBLIC lockstep_trainer)
