// A triage's report as one page: the verdict and the next command, and then the evidence in pictures.
#pragma once

#include "triage/page/timeline.h"

namespace lockstep {

std::string report_page(const Report& report, const Timeline& timeline);

}  // namespace lockstep
