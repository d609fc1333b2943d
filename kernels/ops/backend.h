// A back end allocates memory, enqueues ops and copies. Only reading waits for the work before it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/devices/device.h"
#include "kernels/ops/ops.h"

namespace lockstep {

using Memory = std::shared_ptr<std::byte>;
/// For each shape of product, the algorithm that the tensor cores' library uses.
using Algorithms = std::map<std::string, std::string>;

/// What a GPU's order probes have found so far, in hopper and ampere math. Products are named by their shapes.
struct ProbedProducts {
  int64_t shapes = 0;
  /// For these no algorithm of the library passed, and so our own kernel serves.
  std::vector<std::string> without_library;
  /// Those of them that our own kernel gets wrong too.
  std::vector<std::string> wrong;
};

/// A launch of one of Lockstep's own kernels, which has not been made yet.
struct KernelLaunch {
  /// As the compiler mangles it.
  std::string name;
  int64_t blocks = 0;
  int threads = 0;
  /// A PTX module with this kernel alone.
  std::function<const std::string&()> ptx;
  /// Launches it, or else the kernel of that name in the given module.
  std::function<void(const std::string* module)> run;
};
using LaunchInterceptor = std::function<void(const KernelLaunch&)>;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;
  /// Zeroed, and aligned for any op.
  virtual Memory allocate(int64_t bytes) = 0;
  virtual void run(const Op& op) = 0;
  /// The same as running one and then the other, which a GPU may do in one launch. A wrapper sees them apart.
  virtual void run_pair(const Op& first, const Op& second) {
    run(first);
    run(second);
  }
  /// `bytes` holds the view's elements densely, row by row.
  virtual void write(const Tensor& tensor, std::span<const std::byte> bytes) = 0;
  virtual void read(const Tensor& tensor, std::span<std::byte> bytes) = 0;
  /// Calls `enqueue`. After the next read, what it returns gives the seconds that the device spent on those ops.
  virtual std::function<double()> timed(const std::function<void()>& enqueue);
  /// Says which step the coming ops belong to, or -1 for none, and who takes part, for back ends that wrap another.
  virtual void announce(int64_t /*step*/, std::span<const Seat> /*group*/) {}

  /// The stream that ops run on, or null if they run on the host.
  virtual void* gpu_stream() const { return nullptr; }
  /// What is left of a GPU's memory. Nothing if ops run on the host.
  virtual std::optional<int64_t> free_gpu_bytes() const { return std::nullopt; }
  /// What decides the bits of a tensor-core product, algorithms apart. Empty if this back end has no tensor cores.
  virtual std::string tensor_core_class() const { return {}; }
  /// Uses the `known` algorithms from now on, chooses those that `ops` need beyond them, and returns all that `ops`
  /// use.
  virtual Algorithms pin_algorithms(const std::vector<Op>& /*ops*/, const Algorithms& /*known*/) { return {}; }

  /// The GPU memory that running `ops` takes beyond their operands.
  virtual int64_t scratch_bytes(const std::vector<Op>& /*ops*/) { return 0; }
  /// Finds the fastest way to run `ops` that gives their bits. Ops that were not prepared run too, more slowly.
  virtual ProbedProducts prepare(const std::vector<Op>& /*ops*/) { return {}; }
  /// On a GPU, leaves the launching of kernels to `interceptor`, until that is null.
  virtual void intercept_launches(const LaunchInterceptor* /*interceptor*/) {}

  void run_all(const std::vector<Op>& ops) {
    for (const Op& op : ops) run(op);
  }
  template <class T>
  void write_values(const Tensor& tensor, const std::vector<T>& values) {
    write(tensor, std::as_bytes(std::span(values)));
  }
  template <class T>
  void write_value(const Tensor& tensor, const T& value) {
    write(tensor, std::as_bytes(std::span(&value, 1)));
  }
  template <class T>
  std::vector<T> read_values(const Tensor& tensor) {
    std::vector<T> values(tensor.size() * size_of(tensor.type) / sizeof(T));
    read(tensor, std::as_writable_bytes(std::span(values)));
    return values;
  }
  /// Both are for a tensor of any storage type.
  void write_rounded(const Tensor& tensor, std::span<const float> values);
  std::vector<float> read_widened(const Tensor& tensor);
};

/// What the back ends that compute in host memory share.
class HostBackend : public Backend {
 public:
  Memory allocate(int64_t bytes) override;
  void write(const Tensor& tensor, std::span<const std::byte> bytes) override;
  void read(const Tensor& tensor, std::span<std::byte> bytes) override;
};

/// Passes everything on to another back end, for those that only want to watch or change some of it.
class WrappingBackend : public Backend {
 public:
  explicit WrappingBackend(std::shared_ptr<Backend> inner) : inner_(std::move(inner)) {}
  /// `inner` must outlive the wrapper.
  explicit WrappingBackend(Backend& inner) : inner_(std::shared_ptr<Backend>(), &inner) {}

  std::string name() const override { return inner_->name(); }
  Memory allocate(int64_t bytes) override { return inner_->allocate(bytes); }
  void run(const Op& op) override { inner_->run(op); }
  void write(const Tensor& tensor, std::span<const std::byte> bytes) override { inner_->write(tensor, bytes); }
  void read(const Tensor& tensor, std::span<std::byte> bytes) override { inner_->read(tensor, bytes); }
  std::function<double()> timed(const std::function<void()>& enqueue) override { return inner_->timed(enqueue); }
  void announce(int64_t step, std::span<const Seat> group) override { inner_->announce(step, group); }
  void* gpu_stream() const override { return inner_->gpu_stream(); }
  std::optional<int64_t> free_gpu_bytes() const override { return inner_->free_gpu_bytes(); }
  std::string tensor_core_class() const override { return inner_->tensor_core_class(); }
  Algorithms pin_algorithms(const std::vector<Op>& ops, const Algorithms& known) override {
    return inner_->pin_algorithms(ops, known);
  }
  int64_t scratch_bytes(const std::vector<Op>& ops) override { return inner_->scratch_bytes(ops); }
  ProbedProducts prepare(const std::vector<Op>& ops) override { return inner_->prepare(ops); }
  void intercept_launches(const LaunchInterceptor* interceptor) override { inner_->intercept_launches(interceptor); }

 protected:
  Backend& inner() const { return *inner_; }

 private:
  std::shared_ptr<Backend> inner_;
};

/// The struct that a tensor in host memory holds.
template <class T>
T struct_in(const Tensor& tensor) {
  T value;
  std::memcpy(static_cast<void*>(&value), tensor.at(), sizeof value);
  return value;
}

template <class T>
void put_struct(const Tensor& tensor, const T& value) {
  std::memcpy(tensor.at(), &value, sizeof value);
}

}  // namespace lockstep
