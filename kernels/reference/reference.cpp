#include "kernels/reference/reference.h"

#include "kernels/numbers/portable.h"
#include "kernels/reference/matrix.h"

namespace lockstep {

void ReferenceBackend::run(const Op& op) {
  portable::set_floating_point_environment();
  std::visit([](const auto& kind) { reference::execute(kind); }, op.kind);
}

}  // namespace lockstep
