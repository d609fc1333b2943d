#include "kernels/ops/case.h"

#include <cmath>
#include <map>

#include "kernels/ops/json.h"

namespace lockstep {
namespace {

/// Fills what an op must not depend on: the gaps in its operands, and its outputs before it runs.
constexpr std::byte kJunk{0x5a};
constexpr int64_t kMostGapBytes = 1 << 24;

}  // namespace

std::string describe(const Mismatch& mismatch) {
  return fmt::format("{}: element {} of output {} is {:#x}, not {:#x} (XOR {:#x})", mismatch.address, mismatch.element,
                     mismatch.output, mismatch.observed, mismatch.expected, mismatch.observed ^ mismatch.expected);
}

uint64_t element_bits(Type type, const Bytes& bytes, int64_t index) {
  const std::byte* at = &bytes[index * size_of(type)];
  if (is_storage_type(type) && std::isnan(load_value(type, at)))
    return type == Type::fp32 ? 0x7fc00000 : type == Type::bf16 ? 0x7fc0 : 0x7e00;
  uint64_t bits = 0;
  std::memcpy(&bits, at, size_of(type));
  return bits;
}

Case::Case(Backend& backend, const Op& op) : op_(op) {
  // In the order of the operands, so that every rank numbers the buffers alike.
  std::vector<std::vector<Tensor*>> views;
  std::map<Buffer*, size_t> numbers;
  for (Tensor* tensor : op_.operands()) {
    if (numbers.try_emplace(tensor->buffer, views.size()).second) views.emplace_back();
    views[numbers[tensor->buffer]].push_back(tensor);
  }
  for (const std::vector<Tensor*>& tensors : views) {
    int64_t first = tensors.front()->buffer->bytes;
    int64_t end = 0;
    for (const Tensor* tensor : tensors) {
      first = std::min(first, tensor->offset * size_of(tensor->type) / 8 * 8);
      end = std::max(end, (tensor->offset + tensor->extent()) * size_of(tensor->type));
    }
    Buffer* copy = buffers_.add_bytes(end - first);
    for (Tensor* tensor : tensors) {
      tensor->buffer = copy;
      tensor->offset -= first / size_of(tensor->type);
    }
  }
  for (const Tensor& in : op.inputs()) inputs_.push_back(backend.read_values<std::byte>(as_stored(in)));
  backend.run(op);
  for (const Tensor& out : op.outputs()) expected_.push_back(backend.read_values<std::byte>(out));
}

Case::Case(CaseData data)
    : op_(op_from(parse_json(data.op, "its op"), buffers_)),
      inputs_(std::move(data.inputs)),
      expected_(std::move(data.expected)) {}

CaseData Case::data() const { return {to_json(to_value(op_, buffers_)), inputs_, expected_}; }

void Case::load(Backend& backend) {
  backend.prepare({op_});
  buffers_.allocate(backend);
  for (const auto& buffer : buffers_.all()) {
    if (buffer->bytes > kMostGapBytes) continue;
    // Every type's size is a multiple of 16 bits.
    backend.write(dense_view(*buffer, Type::bf16, 1, buffer->bytes / 2), Bytes(buffer->bytes / 2 * 2, kJunk));
  }
}

void load_together(std::vector<Case>& cases, Backend& backend) {
  int64_t bytes = 0;
  for (const Case& posed : cases) {
    backend.prepare({posed.op_});
    bytes = std::max(bytes, posed.buffers_.bytes());
  }
  const Memory memory = backend.allocate(bytes);
  for (Case& posed : cases) posed.buffers_.place_in(memory);
}

std::vector<Bytes> Case::run(Backend& backend) const {
  const std::vector<Tensor> inputs = op_.inputs();
  const std::vector<Tensor> outputs = op_.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) backend.write(outputs[i], Bytes(expected_[i].size(), kJunk));
  for (size_t i = 0; i < inputs.size(); ++i) backend.write(as_stored(inputs[i]), inputs_[i]);
  backend.run(op_);
  std::vector<Bytes> observed;
  observed.reserve(outputs.size());
  for (const Tensor& out : outputs) observed.push_back(backend.read_values<std::byte>(out));
  return observed;
}

std::optional<Mismatch> Case::compare(const std::vector<Bytes>& observed) const {
  const std::vector<Tensor> outputs = op_.outputs();
  for (int64_t i = 0; i < std::ssize(outputs); ++i) {
    if (observed[i] == expected_[i]) continue;
    for (int64_t element = 0; element < outputs[i].size(); ++element) {
      const uint64_t right = element_bits(outputs[i].type, expected_[i], element);
      const uint64_t got = element_bits(outputs[i].type, observed[i], element);
      if (right != got) return Mismatch{op_.address.text(), i, element, right, got};
    }
  }
  return std::nullopt;
}

std::optional<Mismatch> Case::check(Backend& backend) {
  load(backend);
  return compare(run(backend));
}

}  // namespace lockstep
