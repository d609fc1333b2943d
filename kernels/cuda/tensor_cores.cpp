#include "kernels/cuda/tensor_cores.h"

#include <cublasLt.h>

#include <bit>
#include <map>

#include "kernels/support/text.h"

#define LOCKSTEP_QUOTED(x) #x
#define LOCKSTEP_CUBLAS_LIBRARY(major) "libcublasLt.so." LOCKSTEP_QUOTED(major)
#define CUBLAS(name) LOCKSTEP_VENDOR(LOCKSTEP_CUBLAS_LIBRARY(CUBLAS_VER_MAJOR), name)

namespace lockstep::gpu {
namespace {

// The workspace, the alignments and the reduction scheme all steer the library's choice, so all are fixed.
constexpr size_t kWorkspaceBytes = size_t{32} << 20;
constexpr uint32_t kMostAlignmentBytes = 16;
constexpr std::string_view kNoAlgorithm = "none";

void check(cublasStatus_t status, std::string_view doing) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(Exit::failed, "cuBLASLt failed at {}: {}", doing, CUBLAS(cublasLtGetStatusString)(status));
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
      : added(p.start ? p.start : p.residual),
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
         has_outputs_type(p.bias) && p.bias.address % kMostAlignmentBytes == 0;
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

  /// Takes the library's first suggestion. Timing would choose differently from run to run.
  void choose(cublasLtHandle_t handle, const Problem& problem) {
    cublasLtMatmulPreference_t raw = nullptr;
    check(CUBLAS(cublasLtMatmulPreferenceCreate)(&raw), "stating preferences");
    const std::shared_ptr<void> owner(raw, CUBLAS(cublasLtMatmulPreferenceDestroy));
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      check(CUBLAS(cublasLtMatmulPreferenceSetAttribute)(raw, attribute, &value, sizeof value), "stating preferences");
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{kWorkspaceBytes});
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, problem.a.alignment);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, problem.b.alignment);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, problem.c.alignment);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, problem.d.alignment);
    cublasLtMatmulHeuristicResult_t result{};
    int found = 0;
    const cublasStatus_t status = CUBLAS(cublasLtMatmulAlgoGetHeuristic)(handle, description_.get(), a_.get(), b_.get(),
                                                                         c_.get(), d_.get(), raw, 1, &result, &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, "choosing an algorithm");
    if (status == CUBLAS_STATUS_SUCCESS && found > 0) algorithm_ = result.algo;
  }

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

  void run(cublasLtHandle_t handle, const Products& p, const View& added, void* workspace, cudaStream_t stream) const {
    const auto pointer = [](const View& view) { return reinterpret_cast<void*>(view.address); };
    if (p.bias) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, p.bias.address);
    const float alpha = 1;
    const float beta = added ? 1 : 0;
    check(CUBLAS(cublasLtMatmul)(handle, description_.get(), &alpha, pointer(p.b), a_.get(), pointer(p.a), b_.get(),
                                 &beta, pointer(added ? added : p.out),
                                 (added && added.address != p.out.address ? c_ : d_).get(), pointer(p.out), d_.get(),
                                 &*algorithm_, workspace, kWorkspaceBytes, stream),
          "multiplying");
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

}  // namespace

struct TensorCores::State {
  /// Both are made on first use, so that portable math never loads the library.
  std::shared_ptr<cublasLtContext> handle;
  /// Our own, and for one stream: only then does the library promise the same bits each time.
  Memory workspace;
  Algorithms known;
  std::map<std::string, Plan> plans;

  const Plan& plan_for(const Problem& problem) {
    const std::string key = problem.key();
    if (const auto found = plans.find(key); found != plans.end()) return found->second;
    if (!handle) {
      cublasLtHandle_t raw = nullptr;
      check(CUBLAS(cublasLtCreate)(&raw), "starting");
      // Destroying it waits for the GPU, which after an error may be what has hung.
      handle.reset(raw, [](cublasLtHandle_t done) {
        if (std::uncaught_exceptions() == 0) CUBLAS(cublasLtDestroy)(done);
      });
      workspace = device_memory(kWorkspaceBytes);
    }
    Plan plan(problem);
    if (known.contains(key)) {
      plan.restore(handle.get(), known.at(key), key);
    } else {
      plan.choose(handle.get(), problem);
    }
    return plans.emplace(key, std::move(plan)).first->second;
  }
};

TensorCores::TensorCores() : state_(std::make_unique<State>()) {}

TensorCores::~TensorCores() = default;

std::string TensorCores::library_class() {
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
  if (plan.exists() && !queue.dry)
    plan.run(state_->handle.get(), products, problem.added, state_->workspace.get(), queue.stream);
  return plan.exists();
}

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
