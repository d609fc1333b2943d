// The scalar back end: the executable form of the numerics rules. Every other back end must equal it bit for bit.
#pragma once

#include "kernels/ops/backend.h"

namespace lockstep {

class ReferenceBackend : public HostBackend {
 public:
  std::string name() const override { return "reference"; }
  void run(const Op& op) override;
};

}  // namespace lockstep
