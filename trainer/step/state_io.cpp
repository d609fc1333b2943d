#include "trainer/step/state_io.h"

#include <cmath>

#include "kernels/cpu/cpu.h"

namespace lockstep {
namespace {

constexpr int64_t kRoundedAtOnce = 1 << 16;

/// Rounds to the working type, and returns the digests' terms for those values.
DigestTerms store_working(Backend& backend, const StepOps& ops, Span span, const float* values) {
  const Tensor& working = ops.inputs.weights;
  std::vector<uint16_t> rounded(span.count);
  std::vector<float> widened(span.count);
  for (int64_t i = 0; i < span.count; ++i) {
    rounded[i] = working.type == Type::bf16 ? to_bf16(values[i]) : to_fp16(values[i]);
    widened[i] = working.type == Type::bf16 ? from_bf16(rounded[i]) : from_fp16(rounded[i]);
  }
  backend.write_values(working.column_range(span.first, span.count), rounded);
  const Span held = overlap(span, ops.held.span);
  return {{0, digest_on_host(widened, span.first)},
          {0, digest_on_host(std::span(widened).subspan(held.first - span.first, held.count), held.first)}};
}

}  // namespace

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
  return {digests[0] + digests[1] + digests[2], digests.size() > 3 ? digests[3] : digests[0]};
}

Replica take_digests(Backend& backend, const StepOps& ops, const std::vector<Op>& digest_ops) {
  backend.run_all(digest_ops);
  return read_digests(backend, ops, digest_ops);
}

DigestTerms store_values(Backend& backend, const StepOps& ops, int64_t part, int64_t first,
                         std::span<const float> values) {
  const Span span{first, std::ssize(values)};
  const Span held = overlap(span, ops.held.span);
  const auto own = values.subspan(held.first - first, held.count);
  const int64_t base = part * ops.layout.size();
  DigestTerms stored;
  stored.whole.state = digest_on_host(values, base + first);
  stored.held.state = held.count == span.count ? stored.whole.state : digest_on_host(own, base + held.first);

  if (part == 0 && ops.inputs.weights.type == Type::fp32) {
    backend.write(ops.inputs.weights.column_range(first, span.count), std::as_bytes(values));
    stored.whole.weights = stored.whole.state;
    stored.held.weights = stored.held.state;
    return stored;
  }
  if (held.count > 0) backend.write(ops.held.within(held).part(part), std::as_bytes(own));
  for (int64_t done = 0; part == 0 && done < span.count; done += kRoundedAtOnce) {
    const DigestTerms working =
        store_working(backend, ops, overlap(span, {first + done, kRoundedAtOnce}), &values[done]);
    stored.whole += working.whole;
    stored.held += working.held;
  }
  return stored;
}

}  // namespace lockstep
