#include "trainer/partition/state_io.h"

#include <cmath>

#include "kernels/cpu/cpu.h"

namespace lockstep {
namespace {

constexpr int64_t kRoundedAtOnce = 1 << 16;

/// The span's working weights that this rank keeps.
std::vector<StateView> working_views(const StepOps& ops, Span span) {
  if (ops.sharding.gathers()) return ops.views_within(span);
  return {{span, {}, {}, {}, ops.inputs.weights.column_range(span.first, span.count), {}}};
}

}  // namespace

Digest digest_as_working(Type type, int64_t first, std::span<const float> values) {
  if (type == Type::fp32) return digest_on_host(values, first);
  Digest digest = 0;
  std::vector<float> rounded;
  for (int64_t done = 0; done < std::ssize(values); done += kRoundedAtOnce) {
    rounded.resize(std::min(kRoundedAtOnce, std::ssize(values) - done));
    for (size_t i = 0; i < rounded.size(); ++i)
      rounded[i] = type == Type::bf16 ? from_bf16(to_bf16(values[done + i])) : from_fp16(to_fp16(values[done + i]));
    digest += digest_on_host(rounded, first + done);
  }
  return digest;
}

float largest_in(const std::vector<Tensor>& tensors, Backend& backend) {
  float largest = 0;
  for (const Tensor& tensor : tensors) {
    if (!is_storage_type(tensor.type)) continue;
    // The order of the elements does not matter, and a device reads rows faster than columns.
    for (const float x : backend.read_widened(tensor.column_stride == 1 ? tensor : tensor.transposed()))
      largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : INFINITY;
  }
  return largest;
}

Replica read_digests(Backend& from, const StepOps& ops, const std::vector<Op>& digest_ops) {
  if (digest_ops.empty()) return {};
  const auto digests = from.read_values<Digest>(ops.digests);
  const int64_t each = ops.digests_each();
  Replica total;
  for (int64_t row = 0; row < std::ssize(digest_ops); row += each)
    total += {digests[row] + digests[row + 1] + digests[row + 2], digests[each > HostState::kParts ? row + 3 : row]};
  return total;
}

Replica take_digests(Backend& backend, const StepOps& ops, const std::vector<Op>& digest_ops) {
  backend.run_all(digest_ops);
  return read_digests(backend, ops, digest_ops);
}

DigestTerms store_values(Backend& backend, const StepOps& ops, int64_t part, int64_t first,
                         std::span<const float> values) {
  const Span span{first, std::ssize(values)};
  const Type type = ops.inputs.weights.type;
  const auto values_of = [&](Span some) { return values.subspan(some.first - first, some.count); };
  const auto terms_of = [&](Span some) {
    const Digest state = digest_on_host(values_of(some), part * ops.layout.size() + some.first);
    return Replica{state, part > 0             ? 0
                          : type == Type::fp32 ? state
                                               : digest_as_working(type, some.first, values_of(some))};
  };
  DigestTerms stored{terms_of(span), {}};
  for (const StateView& view : ops.views_within(span)) {
    stored.held += view.span == span ? stored.whole : terms_of(view.span);
    if (part > 0 || type != Type::fp32) backend.write(view.part(part), std::as_bytes(values_of(view.span)));
  }
  if (part > 0) return stored;
  for (const StateView& view : working_views(ops, span)) backend.write_rounded(view.working, values_of(view.span));
  return stored;
}

}  // namespace lockstep
