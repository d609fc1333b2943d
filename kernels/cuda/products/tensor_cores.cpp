#include "kernels/cuda/products/tensor_cores.h"

#include <cublasLt.h>

#include <bit>
#include <map>

#include "kernels/cuda/products/order_probe.h"
#include "kernels/support/text.h"

#define LOCKSTEP_QUOTED(x) #x
#define LOCKSTEP_CUBLAS_LIBRARY(major) "libcublasLt.so." LOCKSTEP_QUOTED(major)
#define CUBLAS(name) LOCKSTEP_VENDOR(LOCKSTEP_CUBLAS_LIBRARY(CUBLAS_VER_MAJOR), name)

namespace lockstep::gpu {
namespace {

constexpr size_t kWorkspaceBytes = TensorCores::kWorkspaceBytes;
/// How many of the library's suggestions are probed for one shape.
constexpr int kMostProbed = 8;
constexpr uint32_t kMostAlignmentBytes = 16;
constexpr std::string_view kNoAlgorithm = "none";

void check(cublasStatus_t status, std::string_view doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  // The library says only that it failed. Any call of CUDA says how, which may be a fault in this GPU's memory.
  size_t free = 0, total = 0;
  gpu::check(cudaMemGetInfo(&free, &total), doing);
  give_up_gpu("cuBLASLt", doing, CUBLAS(cublasLtGetStatusString)(status));
}

/// A view as the library has it. It is column-major, so it computes our out = a b as out' = b' a'.
struct Operand {
  Operand(const View& view, int64_t step)
      : type(view.type),
        transposed(view.column_stride != 1 || (view.rows > 1 && view.row_stride < view.columns)),
        rows(transposed ? view.rows : view.columns),
        columns(transposed ? view.columns : view.rows),
        leading(std::max(rows, transposed ? view.column_stride : view.row_stride)),
        step(step),
        alignment(1U << std::countr_zero(view.address | (leading | step) * size_of(type) | kMostAlignmentBytes)) {}

  std::string key() const {
    return fmt::format("{}:{}x{}{}/{}+{}@{}", name_of(type), rows, columns, transposed ? "t" : "", leading, step,
                       alignment);
  }

  Type type;
  bool transposed;
  int64_t rows, columns, leading, step;
  uint32_t alignment;
};

/// D = A B + C + bias, in the library's terms.
struct Problem {
  explicit Problem(const Products& p)
      : added(p.start     ? p.start
              : p.earlier ? p.earlier
                          : p.residual),
        a(p.b, p.b_step),
        b(p.a, p.a_step),
        c(added ? added : p.out, p.out_step),
        d(p.out, p.out_step),
        batches(p.batches),
        has_bias(static_cast<bool>(p.bias)) {}

  std::string key() const {
    return fmt::format("{} of {} {} {} {}{}", batches, a.key(), b.key(), added ? c.key() : "-", d.key(),
                       has_bias ? " bias" : "");
  }

  View added;
  Operand a, b, c, d;
  int64_t batches;
  bool has_bias;
};

bool fits_one_call(const Products& p) {
  const auto has_outputs_type = [&](const View& view) { return !view || view.type == p.out.type; };
  // The library checks a bias's alignment nowhere, though its kernels rely on it.
  return !(p.start && p.residual) && has_outputs_type(p.start) && has_outputs_type(p.residual) &&
         has_outputs_type(p.earlier) && has_outputs_type(p.bias) && p.bias.address % kMostAlignmentBytes == 0;
}

using Layout = std::shared_ptr<cublasLtMatrixLayoutOpaque_t>;

Layout make_layout(const Operand& operand, int64_t batches) {
  const cudaDataType type = operand.type == Type::fp32   ? CUDA_R_32F
                            : operand.type == Type::bf16 ? CUDA_R_16BF
                                                         : CUDA_R_16F;
  cublasLtMatrixLayout_t raw = nullptr;
  check(CUBLAS(cublasLtMatrixLayoutCreate)(&raw, type, operand.rows, operand.columns, operand.leading),
        "describing a matrix");
  Layout layout(raw, CUBLAS(cublasLtMatrixLayoutDestroy));
  const auto count = narrow<int32_t>(batches);
  const auto set = CUBLAS(cublasLtMatrixLayoutSetAttribute);
  check(set(raw, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof count), "describing a batch");
  check(set(raw, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &operand.step, sizeof operand.step),
        "describing a batch");
  return layout;
}

/// One problem, described to the library.
class Plan {
 public:
  explicit Plan(const Problem& problem)
      : a_(make_layout(problem.a, problem.batches)),
        b_(make_layout(problem.b, problem.batches)),
        c_(make_layout(problem.c, problem.batches)),
        d_(make_layout(problem.d, problem.batches)) {
    cublasLtMatmulDesc_t raw = nullptr;
    check(CUBLAS(cublasLtMatmulDescCreate)(&raw, CUBLAS_COMPUTE_32F, CUDA_R_32F), "describing a product");
    description_.reset(raw, CUBLAS(cublasLtMatmulDescDestroy));
    set(CUBLASLT_MATMUL_DESC_TRANSA, int32_t{problem.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N});
    set(CUBLASLT_MATMUL_DESC_TRANSB, int32_t{problem.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N});
    if (!problem.has_bias) return;
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t{CUBLASLT_EPILOGUE_BIAS});
    // The choice looks only at this pointer's alignment, which must not depend on where memory happens to lie.
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, uintptr_t{kMostAlignmentBytes});
  }

  /// The library's suggestions, best first. `reductions` is a mask of the ways in which k may be split.
  std::vector<cublasLtMatmulAlgo_t> suggestions(cublasLtHandle_t handle, const Problem& problem, uint32_t reductions,
                                                int most) const {
    cublasLtMatmulPreference_t raw = nullptr;
    check(CUBLAS(cublasLtMatmulPreferenceCreate)(&raw), "stating preferences");
    const std::shared_ptr<void> owner(raw, CUBLAS(cublasLtMatmulPreferenceDestroy));
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      check(CUBLAS(cublasLtMatmulPreferenceSetAttribute)(raw, attribute, &value, sizeof value), "stating preferences");
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{kWorkspaceBytes});
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reductions);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, problem.a.alignment);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, problem.b.alignment);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, problem.c.alignment);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, problem.d.alignment);
    std::vector<cublasLtMatmulHeuristicResult_t> results(most);
    int found = 0;
    const cublasStatus_t status = CUBLAS(cublasLtMatmulAlgoGetHeuristic)(
        handle, description_.get(), a_.get(), b_.get(), c_.get(), d_.get(), raw, most, results.data(), &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, "choosing an algorithm");
    std::vector<cublasLtMatmulAlgo_t> algorithms;
    for (int i = 0; status == CUBLAS_STATUS_SUCCESS && i < found; ++i) algorithms.push_back(results[i].algo);
    return algorithms;
  }

  void use(std::optional<cublasLtMatmulAlgo_t> algorithm) { algorithm_ = algorithm; }

  void restore(cublasLtHandle_t handle, const std::string& stored, const std::string& key) {
    if (stored == kNoAlgorithm) return;
    cublasLtMatmulAlgo_t& algorithm = algorithm_.emplace();
    for (size_t word = 0; word < std::size(algorithm.data) && 16 * word < stored.size(); ++word) {
      algorithm.data[word] = std::strtoull(stored.substr(16 * word, 16).c_str(), nullptr, 16);
    }
    cublasLtMatmulHeuristicResult_t result{};
    if (CUBLAS(cublasLtMatmulAlgoCheck)(handle, description_.get(), a_.get(), b_.get(), c_.get(), d_.get(), &algorithm,
                                        &result) != CUBLAS_STATUS_SUCCESS) {
      fail(Exit::inconclusive, "cuBLASLt here rejects the run's algorithm for {}", key);
    }
  }

  std::string stored() const {
    if (!algorithm_) return std::string(kNoAlgorithm);
    std::string text;
    for (const uint64_t word : algorithm_->data) text += hex(word);
    return text;
  }
  bool exists() const { return algorithm_.has_value(); }

  [[nodiscard]] cublasStatus_t run(cublasLtHandle_t handle, const Products& p, void* workspace,
                                   cudaStream_t stream) const {
    const View added = Problem(p).added;
    const auto pointer = [](const View& view) { return reinterpret_cast<void*>(view.address); };
    if (p.bias) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, p.bias.address);
    const float alpha = 1;
    const float beta = added ? 1 : 0;
    return CUBLAS(cublasLtMatmul)(handle, description_.get(), &alpha, pointer(p.b), a_.get(), pointer(p.a), b_.get(),
                                  &beta, pointer(added ? added : p.out),
                                  (added && added.address != p.out.address ? c_ : d_).get(), pointer(p.out), d_.get(),
                                  &*algorithm_, workspace, kWorkspaceBytes, stream);
  }

 private:
  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) const {
    check(CUBLAS(cublasLtMatmulDescSetAttribute)(description_.get(), attribute, &value, sizeof value),
          "describing a product");
  }

  Layout a_, b_, c_, d_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> description_;
  std::optional<cublasLtMatmulAlgo_t> algorithm_;
};

/// A split of k would show in the probe too, but perhaps only in the few tiles that are split.
bool splits_k(const cublasLtMatmulAlgo_t& algorithm) {
  int32_t parts = 0;
  size_t written = 0;
  check(CUBLAS(cublasLtMatmulAlgoConfigGetAttribute)(&algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM, &parts, sizeof parts,
                                                     &written),
        "reading an algorithm");
  return parts != 0 && parts != 1;
}

bool is_library_here() {
  try {
    return CUBLAS(cublasLtGetVersion)() > 0;
  } catch (const Error&) {
    return false;
  }
}

std::string ordered_key(const Products& products, Math math) {
  return fmt::format("{} {}", name_of(math), Problem(products).key());
}

}  // namespace

struct TensorCores::State {
  /// Both are made on first use, so that portable math never loads the library.
  std::shared_ptr<cublasLtContext> handle;
  /// Our own, and for one stream: only then does the library promise the same bits each time.
  Memory workspace;
  Algorithms known;
  std::map<std::string, Plan> plans;

  /// For hopper and ampere math. A shape for which no algorithm passed has no plan.
  std::map<std::string, std::optional<Plan>> ordered_plans;
  std::map<std::string, std::pair<Products, Math>> noted;
  ProbedProducts probed;

  cublasLtHandle_t started() {
    if (handle) return handle.get();
    cublasLtHandle_t raw = nullptr;
    check(CUBLAS(cublasLtCreate)(&raw), "starting");
    // Destroying it waits for the GPU, which after an error may be what has hung.
    handle.reset(raw, [](cublasLtHandle_t done) {
      if (std::uncaught_exceptions() == 0) CUBLAS(cublasLtDestroy)(done);
    });
    workspace = device_memory(kWorkspaceBytes);
    return raw;
  }

  cublasStatus_t run(const Plan& plan, const Products& products, const Queue& queue) const {
    return plan.run(handle.get(), products, workspace.get(), queue.stream);
  }

  /// Takes the library's first suggestion. Timing would choose differently from run to run.
  const Plan& plan_for(const Problem& problem) {
    const std::string key = problem.key();
    if (const auto found = plans.find(key); found != plans.end()) return found->second;
    Plan plan(problem);
    if (known.contains(key)) {
      plan.restore(started(), known.at(key), key);
    } else {
      for (const auto& first : plan.suggestions(started(), problem, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, 1))
        plan.use(first);
    }
    return plans.emplace(key, std::move(plan)).first->second;
  }

  std::optional<Plan> first_to_pass(OrderProbe& probe, const Queue& queue) {
    if (!is_library_here()) return std::nullopt;
    const Problem problem(probe.products());
    Plan plan(problem);
    for (const auto& algorithm : plan.suggestions(started(), problem, CUBLASLT_REDUCTION_SCHEME_NONE, kMostProbed)) {
      plan.use(algorithm);
      if (!splits_k(algorithm) &&
          probe.is_passed_by([&] { return run(plan, probe.products(), queue) == CUBLAS_STATUS_SUCCESS; }))
        return plan;
    }
    return std::nullopt;
  }

  std::optional<Plan> probe(const Products& shape, Math math, Backend& backend, const Queue& queue) {
    OrderProbe probe(shape, math, backend, queue);
    ++probed.shapes;
    if (std::optional<Plan> plan = first_to_pass(probe, queue)) return plan;
    const std::string name = fmt::format("{} x {} x {}{} in {}", shape.out.rows, shape.out.columns, shape.a.columns,
                                         shape.bias ? " with a bias" : "", name_of(shape.a.type));
    probed.without_library.push_back(name);
    if (!probe.is_passed_by([&] { return multiply_by_mma(probe.products(), queue), true; }))
      probed.wrong.push_back(name);
    return std::nullopt;
  }
};

TensorCores::TensorCores() : state_(std::make_unique<State>()) {}

TensorCores::~TensorCores() = default;

std::string TensorCores::library_class() {
  if (!is_library_here()) return "no cuBLASLt";
  std::string text = fmt::format("cuBLASLt {}", CUBLAS(cublasLtGetVersion)());
  for (const char* name : {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION",
                           "CUBLAS_EMULATION_STRATEGY"}) {
    if (const char* value = std::getenv(name)) text += fmt::format(", {}={}", name, value);
  }
  return text;
}

bool TensorCores::multiply(const Products& products, Queue& queue) {
  if (!fits_one_call(products)) return false;
  const Problem problem(products);
  const Plan& plan = state_->plan_for(problem);
  if (plan.exists() && queue.is_live()) check(state_->run(plan, products, queue), "multiplying");
  return plan.exists();
}

bool TensorCores::multiply_in_order(const Products& products, Math math, Queue& queue) {
  if (!fits_one_call(products)) return false;
  const std::string key = ordered_key(products, math);
  const auto found = state_->ordered_plans.find(key);
  if (found == state_->ordered_plans.end()) {
    if (!queue.is_live()) state_->noted.try_emplace(key, products, math);
    return !queue.is_live();
  }
  const std::optional<Plan>& plan = found->second;
  if (plan && queue.is_live()) check(state_->run(*plan, products, queue), "multiplying");
  return plan.has_value();
}

bool TensorCores::probe(Backend& backend, const Queue& queue) {
  const auto noted = std::exchange(state_->noted, {});
  for (const auto& [key, shape] : noted)
    state_->ordered_plans[key] = state_->probe(shape.first, shape.second, backend, queue);
  return !noted.empty();
}

void TensorCores::forget_noted() { state_->noted.clear(); }

const ProbedProducts& TensorCores::probed() const { return state_->probed; }

void TensorCores::give_up(const Products& products) {
  fail(Exit::failed, "cuBLASLt has no algorithm for the product {}; use train.math portable", Problem(products).key());
}

void TensorCores::adopt(const Algorithms& known) {
  state_->plans.clear();
  state_->known = known;
}

Algorithms TensorCores::used() const {
  Algorithms algorithms;
  for (const auto& [key, plan] : state_->plans) algorithms[key] = plan.stored();
  return algorithms;
}

}  // namespace lockstep::gpu
