#include "kernels/faults/instructions.h"

namespace lockstep {
namespace {

constexpr auto kClassCount = static_cast<int64_t>(kInstructionClasses.size());

uint64_t address_of(const Tensor& tensor) { return reinterpret_cast<uintptr_t>(tensor.at()); }

}  // namespace

/// Its address is part of the rewritten text, so it moves as seldom as can be.
Tensor InstructionInjector::words(int64_t count) {
  if (words_.columns < count) {
    buffers_ = {};
    words_ = buffers_.add(Type::int32, 1, std::max<int64_t>(2 * count, 1 << 16));
    buffers_.allocate(backend_);
  }
  return words_.column_range(0, count);
}

void InstructionInjector::intercept(const Op& op, const Fault& fault, const Visit& visit) {
  int64_t launches = 0;
  const LaunchInterceptor interceptor = [&](const KernelLaunch& launch) {
    if (!matches_glob(fault.kernel, launch.name)) return launch.run(nullptr);
    visit(launches++, launch, kernels_.try_emplace(launch.name, launch.ptx(), launch.threads).first->second);
  };
  backend_.intercept_launches(&interceptor);
  const std::shared_ptr<void> undo(nullptr, [&](void*) { backend_.intercept_launches(nullptr); });
  backend_.run(op);
}

/// An op may overwrite its inputs.
void InstructionInjector::rehearse(const Op& op, const Fault& fault, const Visit& visit) {
  std::vector<std::pair<Tensor, Bytes>> saved;
  for (const Tensor& out : op.outputs()) saved.emplace_back(out, backend_.read_values<std::byte>(out));
  intercept(op, fault, visit);
  for (const auto& [out, bytes] : saved) backend_.write(out, bytes);
}

std::vector<uint32_t> InstructionInjector::run_counting(const KernelLaunch& launch, const PtxKernel& kernel,
                                                        const Fault& fault) {
  const Tensor table = words(launch.blocks * launch.threads * kClassCount);
  const std::string module = kernel.counting(address_of(table));
  launch.run(&module);
  std::vector<uint32_t> counts = backend_.read_values<uint32_t>(table);
  for (int64_t i = 0; i < std::ssize(counts) && fault.lane; ++i) {
    if (i / kClassCount % 32 != fault.lane) counts[i] = 0;
  }
  return counts;
}

InstructionInjector::Counts InstructionInjector::count(const Op& op, const Fault& fault) {
  Counts totals{};
  rehearse(op, fault, [&](int64_t, const KernelLaunch& launch, const PtxKernel& kernel) {
    for (size_t i = 0; const uint32_t count : run_counting(launch, kernel, fault)) totals[i++ % kClassCount] += count;
  });
  return totals;
}

std::optional<InstructionInstance> InstructionInjector::find(const Op& op, const Fault& fault, int64_t instance) {
  std::vector<std::vector<uint32_t>> launches;
  int64_t total = 0;
  rehearse(op, fault, [&](int64_t, const KernelLaunch& launch, const PtxKernel& kernel) {
    const std::vector<uint32_t> all = run_counting(launch, kernel, fault);
    std::vector<uint32_t>& own = launches.emplace_back();
    for (auto i = static_cast<size_t>(*fault.instruction); i < all.size(); i += kClassCount)
      total += own.emplace_back(all[i]);
  });
  if (total == 0) return std::nullopt;
  InstructionInstance found{.strike = {.kind = *fault.instruction, .thread = 0, .execution = instance % total}};
  int64_t& thread = *found.strike.thread;
  while (found.strike.execution >= launches[found.launch][thread]) {
    found.strike.execution -= launches[found.launch][thread];
    if (++thread < std::ssize(launches[found.launch])) continue;
    thread = 0;
    ++found.launch;
  }
  found.strike.lane = thread % 32;
  // A kernel that crashes can no longer tell where it was struck, so that is learnt first, with no bit changed.
  rehearse(op, fault, [&](int64_t number, const KernelLaunch& launch, const PtxKernel& kernel) {
    if (number != found.launch) return launch.run(nullptr);
    const std::string module = kernel.striking(found.strike, address_of(words(1)));
    launch.run(&module);
    found.kernel = launch.name;
    found.site = kernel.sites().at(backend_.read_values<uint32_t>(words(1)).front());
  });
  return found;
}

void InstructionInjector::run(const Op& op, const Fault& fault, const std::vector<int64_t>& bits,
                              const InstructionInstance* instance) {
  PtxStrike strike =
      instance != nullptr ? instance->strike : PtxStrike{.kind = *fault.instruction, .lane = fault.lane.value_or(0)};
  strike.word = fault.word;
  strike.bits = bits;
  strike.effect = fault.effect;
  intercept(op, fault, [&](int64_t number, const KernelLaunch& launch, const PtxKernel& kernel) {
    if (instance != nullptr && number != instance->launch) return launch.run(nullptr);
    const std::string module = kernel.striking(strike, address_of(words(1)));
    launch.run(&module);
  });
}

}  // namespace lockstep
