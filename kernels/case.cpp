#include "kernels/case.h"

#include <cmath>
#include <map>

namespace lockstep {
namespace {

/// A view of the 16-bit words between two byte offsets. Every type's size is a multiple of theirs.
Tensor raw_view(Buffer& buffer, int64_t first_byte, int64_t end_byte) {
  return dense_view(buffer, Type::bf16, 1, end_byte / 2).column_range(first_byte / 2, (end_byte - first_byte) / 2);
}

std::optional<Mismatch> compare(Type type, const Bytes& expected, const Bytes& observed) {
  const int64_t size = size_of(type);
  for (int64_t at = 0; at < std::ssize(expected); at += size) {
    Mismatch mismatch{.address = {}, .element = at / size};
    std::memcpy(&mismatch.expected, &expected[at], size);
    std::memcpy(&mismatch.observed, &observed[at], size);
    if (mismatch.expected == mismatch.observed) continue;
    const auto is_nan = [&](const Bytes& bytes) { return std::isnan(load_value(type, &bytes[at])); };
    if (!is_storage_type(type) || !is_nan(expected) || !is_nan(observed)) return mismatch;
  }
  return std::nullopt;
}

}  // namespace

std::string describe(const Mismatch& mismatch) {
  return fmt::format("{}: element {} of output {} is {:#x}, not {:#x} (XOR {:#x})", mismatch.address, mismatch.element,
                     mismatch.output, mismatch.observed, mismatch.expected, mismatch.observed ^ mismatch.expected);
}

Case::Case(Backend& backend, const Op& op) : op_(op) {
  std::map<Buffer*, std::vector<Tensor*>> views;
  for (Tensor* tensor : op_.operands()) views[tensor->buffer].push_back(tensor);
  for (const auto& [buffer, tensors] : views) {
    int64_t first = buffer->bytes;
    int64_t end = 0;
    for (const Tensor* tensor : tensors) {
      first = std::min(first, tensor->offset * size_of(tensor->type) / 8 * 8);
      end = std::max(end, (tensor->offset + tensor->extent()) * size_of(tensor->type));
    }
    before_.push_back(backend.read_values<std::byte>(raw_view(*buffer, first, end)));
    Buffer* copy = buffers_.add_bytes(end - first);
    for (Tensor* tensor : tensors) {
      tensor->buffer = copy;
      tensor->offset -= first / size_of(tensor->type);
    }
  }
  backend.run(op);
  for (const Tensor& out : op.outputs()) expected_.push_back(backend.read_values<std::byte>(out));
}

std::optional<Mismatch> Case::check(Backend& backend) {
  buffers_.allocate(backend);
  for (size_t i = 0; i < before_.size(); ++i) {
    Buffer& buffer = *buffers_.all()[i];
    backend.write(raw_view(buffer, 0, buffer.bytes), before_[i]);
  }
  backend.run(op_);
  const std::vector<Tensor> outputs = op_.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (auto mismatch = compare(outputs[i].type, expected_[i], backend.read_values<std::byte>(outputs[i]))) {
      mismatch->address = op_.address;
      mismatch->output = static_cast<int64_t>(i);
      return mismatch;
    }
  }
  return std::nullopt;
}

}  // namespace lockstep
