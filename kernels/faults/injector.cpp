#include "kernels/faults/injector.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "kernels/faults/instructions.h"
#include "kernels/numbers/philox.h"

namespace lockstep {
namespace {

/// A host copy of an op's output, element by element.
class Elements {
 public:
  Elements(Type type, Bytes& bytes) : type_(type), bytes_(bytes) {}

  uint64_t bits(int64_t index) const {
    uint64_t bits = 0;
    std::memcpy(&bits, at(index), size_of(type_));
    return bits;
  }
  void set_bits(int64_t index, uint64_t bits) const { std::memcpy(at(index), &bits, size_of(type_)); }

  double magnitude(int64_t index) const {
    if (is_storage_type(type_)) return std::abs(load_value(type_, at(index)));
    if (type_ == Type::fp64) return std::abs(std::bit_cast<double>(bits(index)));
    const auto value = static_cast<int64_t>(bits(index));
    return std::abs(static_cast<double>(type_ == Type::int32 ? static_cast<int32_t>(value) : value));
  }

  uint64_t scaled(uint64_t bits, double factor) const {
    auto* value = reinterpret_cast<std::byte*>(&bits);
    store_value(type_, value, load_value(type_, value) * static_cast<float>(factor));
    return bits;
  }

  uint64_t nan() const {
    if (size_of(type_) == 2) return type_ == Type::bf16 ? 0x7fc0 : 0x7e00;
    return size_of(type_) == 4 ? 0x7fc00000 : 0x7ff8000000000000;
  }

 private:
  std::byte* at(int64_t index) const { return &bytes_[index * size_of(type_)]; }

  Type type_;
  Bytes& bytes_;
};

class LiveFault {
 public:
  LiveFault(Fault fault, OnStrike on_strike)
      : fault_(std::move(fault)),
        on_strike_(std::move(on_strike)),
        random_(fault_.seed ? *fault_.seed : std::random_device()()) {}

  void announce(int64_t step, std::span<const Seat> group) {
    const auto is_peer = [&](const Seat& seat) { return names_device(fault_.peer, seat.device); };
    armed_ = fault_.steps.contains(step) && (fault_.peer.empty() || std::ranges::any_of(group, is_peer));
    executions_.clear();
    step_ = step;
  }

  bool is_in_instructions() const { return fault_.instruction.has_value(); }

  /// Returns whether it has run the op.
  bool run_with_fault(const Op& op, Backend& backend, InstructionInjector& injector, int64_t undisturbed_ops) {
    if (!is_in_instructions() || !is_due(op, undisturbed_ops) || struck_ >= fault_.count ||
        unit_interval(random_()) >= fault_.probability)
      return false;
    std::optional<InstructionInstance> instance;
    if (!fault_.permanent &&
        !(instance = injector.find(op, fault_, fault_.instance.value_or(static_cast<int64_t>(random_() >> 1)))))
      return false;
    // A permanent fault keeps its bit.
    if (bits_.empty() || !fault_.permanent)
      bits_ = fault_.bits.empty() ? std::vector{static_cast<int64_t>(random_() % 64)} : fault_.bits;
    const std::vector<Tensor> outputs = op.outputs();
    const auto read = [&] {
      std::vector<Bytes> all(outputs.size());
      std::ranges::transform(outputs, all.begin(),
                             [&](const Tensor& out) { return backend.read_values<std::byte>(out); });
      return all;
    };
    const std::vector<Bytes> before = read();
    backend.run(op);
    const std::vector<Bytes> right = read();
    for (size_t i = 0; i < outputs.size(); ++i) backend.write(outputs[i], before[i]);
    injector.run(op, fault_, bits_, instance ? &*instance : nullptr);
    // A strike that the op masks has been spent all the same.
    ++struck_;
    if (read() != right && on_strike_) on_strike_(fault_, step_, !std::exchange(has_shown_, true));
    return true;
  }

  void after(const Op& op, Backend& backend, int64_t undisturbed_ops) {
    if (is_in_instructions() || !is_due(op, undisturbed_ops)) return;
    const Tensor output = op.outputs().front();
    auto& [elements_left, strike] = executions_[op.address.text()];
    if (elements_left <= 0) {
      elements_left = std::max(output.size(), op.piece.total);
      strike = draw(elements_left, 8 * size_of(output.type));
      // A drawn element must be one that this device has.
      if (strike && op.piece.is_shard && !fault_.element)
        strike->element = op.piece.first + strike->element % output.size();
    }
    elements_left -= output.size();
    if (!strike || strike->element >= op.piece.first + output.size()) return;
    if (!strike->counted && struck_ >= fault_.count) return;
    Bytes bytes = backend.read_values<std::byte>(output);
    if (!corrupt(*strike, Elements(output.type, bytes), op.piece.first, output.size())) return;
    backend.write(output, bytes);
    if (std::exchange(strike->counted, true)) return;
    if (++struck_; on_strike_) on_strike_(fault_, step_, struck_ == 1);
  }

 private:
  /// What one execution of an op suffers. It outlasts the op when the tensor is made in pieces.
  struct Strike {
    int64_t element = 0;
    uint64_t mask = 0;
    bool counted = false;
  };

  bool is_due(const Op& op, int64_t undisturbed_ops) const {
    return armed_ && undisturbed_ops >= fault_.busy && matches_glob(fault_.op, op.address.text());
  }

  std::optional<Strike> draw(int64_t elements, int64_t width) {
    if (struck_ >= fault_.count || unit_interval(random_()) >= fault_.probability) return std::nullopt;
    Strike strike{fault_.element.value_or(static_cast<int64_t>(random_() % elements))};
    for (const int64_t bit : fault_.bits) strike.mask |= uint64_t{1} << bit;
    if (fault_.bits.empty()) strike.mask = uint64_t{1} << random_() % width;
    return strike;
  }

  bool in_range(const Elements& elements, int64_t index) const {
    if (!fault_.range) return true;
    const double magnitude = elements.magnitude(index);
    return magnitude >= fault_.range->first && magnitude <= fault_.range->second;
  }

  uint64_t spoiled(uint64_t bits, uint64_t mask, const Elements& elements) {
    switch (fault_.effect) {
      case Effect::flip: return bits ^ mask;
      case Effect::stuck0: return bits & ~mask;
      case Effect::stuck1: return bits | mask;
      case Effect::zero: return 0;
      case Effect::random: return random_();
      case Effect::scale: return elements.scaled(bits, fault_.factor);
      case Effect::nan: break;
    }
    return elements.nan();
  }

  /// Returns whether any bit changed. `elements` are `count` of the logical tensor's, from `first`.
  bool corrupt(Strike& strike, const Elements& elements, int64_t first, int64_t count) {
    if (!fault_.element && strike.element >= first) {
      // A drawn element moves on to the next one that is in range, as a fault that waits for its operands would.
      for (int64_t tried = 0; tried < count && !in_range(elements, strike.element - first); ++tried) {
        strike.element = first + (strike.element - first + 1) % count;
      }
    }
    bool changed = false;
    for (int64_t index = std::max<int64_t>(strike.element - first, 0); index < count; ++index) {
      const int64_t distance = first + index - strike.element;
      if (fault_.stride == 0 && distance >= fault_.length) break;
      if ((fault_.stride > 0 && distance % fault_.stride >= fault_.length) || !in_range(elements, index)) continue;
      const uint64_t before = elements.bits(index);
      elements.set_bits(index, spoiled(before, strike.mask, elements));
      changed |= elements.bits(index) != before;
    }
    return changed;
  }

  Fault fault_;
  OnStrike on_strike_;
  std::mt19937_64 random_;
  bool armed_ = false;
  int64_t step_ = 0;
  int64_t struck_ = 0;
  /// Of a fault in instructions: its bits, and whether it has changed an output.
  std::vector<int64_t> bits_;
  bool has_shown_ = false;
  /// By address: how much of the logical tensor is still to come, in whatever order, and what it suffers.
  std::map<std::string, std::pair<int64_t, std::optional<Strike>>> executions_;
};

class FaultyBackend : public WrappingBackend {
 public:
  FaultyBackend(std::unique_ptr<Backend> inner, std::vector<LiveFault> faults)
      : WrappingBackend(std::move(inner)), faults_(std::move(faults)) {}

  void read(const Tensor& tensor, std::span<std::byte> bytes) override {
    inner().read(tensor, bytes);
    undisturbed_ops_ = 0;
  }

  /// Unprepared products run on our own kernels, which have the same bits and are within reach.
  ProbedProducts prepare(const std::vector<Op>& ops) override {
    return std::ranges::any_of(faults_, &LiveFault::is_in_instructions) ? ProbedProducts() : inner().prepare(ops);
  }

  void announce(int64_t step, std::span<const Seat> group) override {
    inner().announce(step, group);
    if (step < 0) return;  // Hardware does not get well between steps.
    for (LiveFault& fault : faults_) fault.announce(step, group);
  }

  void run(const Op& op) override {
    const auto runs_it = [&](LiveFault& fault) {
      return fault.run_with_fault(op, inner(), injector_, undisturbed_ops_);
    };
    if (std::ranges::none_of(faults_, runs_it)) inner().run(op);
    for (LiveFault& fault : faults_) fault.after(op, inner(), undisturbed_ops_);
    undisturbed_ops_ = op.address == "check/all/trace" ? 0 : undisturbed_ops_ + 1;
  }

 private:
  std::vector<LiveFault> faults_;
  int64_t undisturbed_ops_ = 0;
  InstructionInjector injector_{inner()};
};

}  // namespace

std::unique_ptr<Backend> with_faults(std::unique_ptr<Backend> backend, const std::vector<Fault>& faults,
                                     const Device& device, const OnStrike& on_strike) {
  std::vector<LiveFault> own;
  for (const Fault& fault : faults) {
    if (!names_device(fault.device, device)) continue;
    if (fault.instruction && backend->gpu_stream() == nullptr)
      refuse("{}: 'instruction' is for GPUs, and {} is none", fault.place, device.name);
    own.emplace_back(fault, on_strike);
  }
  if (own.empty()) return backend;
  return std::make_unique<FaultyBackend>(std::move(backend), std::move(own));
}

}  // namespace lockstep
