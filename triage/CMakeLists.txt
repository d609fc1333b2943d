add_library(lockstep_triage STATIC
  bookmark.cpp
  diagnosis/difference.cpp
  diagnosis/digests.cpp
  diagnosis/drift.cpp
  diagnosis/examine.cpp
  diagnosis/reproduce.cpp
  diagnosis/tracer.cpp
  diff.cpp
  from_record.cpp
  hearing.cpp
  inspect.cpp
  live.cpp
  live_trace.cpp
  odds.cpp
  page/chronicle.cpp
  page/html.cpp
  page/report_page.cpp
  replay.cpp
  report.cpp
  run_referee.cpp
  search.cpp
  shards.cpp
  stretches.cpp
  subject.cpp
  teams.cpp
  triage.cpp)
target_link_libraries(lockstep_triage PUBLIC lockstep_trainer)

add_subdirectory(campaign)
