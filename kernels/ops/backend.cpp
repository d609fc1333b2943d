#include "kernels/ops/backend.h"

#include <sys/mman.h>

#include <algorithm>

#include "kernels/support/console.h"

namespace lockstep {
namespace {

/// Calls `copy(address, position, bytes)` for each contiguous run of a view, where `position` counts dense bytes.
template <class Copy>
void for_each_run(const Tensor& tensor, size_t total_bytes, Copy copy) {
  const int64_t element = size_of(tensor.type);
  require(std::cmp_equal(total_bytes, tensor.size() * element), "a copy is as large as its tensor");
  if (tensor.size() == 0) return;
  if (tensor.is_dense()) return copy(tensor.at(), 0, tensor.size() * element);
  const int64_t run = tensor.column_stride == 1 ? tensor.columns : 1;
  for (int64_t i = 0; i < tensor.size(); i += run) {
    copy(tensor.at(i / tensor.columns, i % tensor.columns), i * element, run * element);
  }
}

}  // namespace

std::function<double()> Backend::timed(const std::function<void()>& enqueue) {
  const Stopwatch watch;
  enqueue();
  return [seconds = watch.seconds()] { return seconds; };
}

void Backend::write_rounded(const Tensor& tensor, std::span<const float> values) {
  if (tensor.type == Type::fp32) return write(tensor, std::as_bytes(values));
  Bytes bytes(values.size() * size_of(tensor.type));
  for (size_t i = 0; i < values.size(); ++i) store_value(tensor.type, &bytes[i * size_of(tensor.type)], values[i]);
  write(tensor, bytes);
}

std::vector<float> Backend::read_widened(const Tensor& tensor) {
  if (tensor.type == Type::fp32) return read_values<float>(tensor);
  const Bytes bytes = read_values<std::byte>(tensor);
  std::vector<float> values(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) values[i] = load_value(tensor.type, &bytes[i * size_of(tensor.type)]);
  return values;
}

Memory HostBackend::allocate(int64_t bytes) {
  const size_t size = std::max<int64_t>(bytes, 1);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) fail(Exit::failed, "out of memory: cannot allocate {} MiB", bytes >> 20);
  // Products stride through memory, and with small pages they wait on the TLB.
  madvise(start, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(start), [size](std::byte* memory) { munmap(memory, size); }};
}

void HostBackend::write(const Tensor& tensor, std::span<const std::byte> bytes) {
  for_each_run(tensor, bytes.size(), [&](std::byte* address, int64_t position, int64_t count) {
    std::memcpy(address, &bytes[position], count);
  });
}

void HostBackend::read(const Tensor& tensor, std::span<std::byte> bytes) {
  for_each_run(tensor, bytes.size(), [&](const std::byte* address, int64_t position, int64_t count) {
    std::memcpy(&bytes[position], address, count);
  });
}

}  // namespace lockstep
