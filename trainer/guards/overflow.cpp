#include "trainer/guards/overflow.h"

#include <cmath>
#include <map>

#include "kernels/numbers/fixed_point.h"

namespace lockstep {
namespace {

struct Sizes {
  std::string address;
  float in = 0;
  float out = 0;
};

std::string shown(float size) { return std::isfinite(size) ? fmt::format("as large as {:.3g}", size) : "not finite"; }

}  // namespace

std::string explain_overflow(Stepper& stepper, int64_t step, int microbatch) {
  Backend& backend = stepper.backend();
  std::optional<Sizes> culprit;
  std::optional<Sizes> first_large;
  std::map<const Buffer*, Sizes> makers;
  stepper.compute_through(step, microbatch, [&](const Op& op) {
    const float in = culprit ? 0 : largest_in(op.inputs(), backend);
    backend.run(op);
    if (culprit) return;
    if (const auto* accumulate = std::get_if<Accumulate>(&op.kind)) {
      if (backend.read_values<Tally>(accumulate->tally)[0].out_of_range != 0)
        culprit = makers.at(accumulate->gradient.buffer);
      return;
    }
    const Sizes sizes{op.address.text(), in, largest_in(op.outputs(), backend)};
    makers[op.outputs().front().buffer] = sizes;
    if (!first_large && std::max(in, sizes.out) >= kGradientLimit) first_large = sizes;
    if (!std::isfinite(sizes.out)) culprit = sizes;
  });
  if (!culprit) return "no op leaves the range when it is computed once more";
  const std::string what =
      fmt::format("the first op out of range is {}, whose output is {}", culprit->address, shown(culprit->out));
  if (culprit->in < kGradientLimit) {
    return fmt::format("{}; its inputs were no larger than {:.3g}, so only its accumulation overflowed", what,
                       culprit->in);
  }
  return fmt::format("{}; its inputs were already large ({}), and values of 1,024 or more begin {} {}", what,
                     shown(culprit->in), first_large->in >= kGradientLimit ? "in the weights of" : "at",
                     first_large->address);
}

}  // namespace lockstep
