// cuBLASLt's matmul. Where k may be split, each algorithm adds it in groups of its own size, so that the bits depend on
// it as they do on a GPU. Where it may not, an algorithm is one chain of the GPU's blocks, unless it is told to stray.
#include <cublasLt.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "kernels/ops/tensor.h"
#include "tests/cuda/emulator/emulator.h"

struct cublasLtContext {};

namespace {

using emulator::insist;
using emulator::settings;
using lockstep::Factor;
using lockstep::Type;

/// What lies behind any of the opaque handles.
struct Object {
  std::map<int, uint64_t> attributes;
  Type type = Type::fp32;
  int64_t rows = 0, columns = 0, leading = 0;

  int64_t get(int attribute, int64_t fallback) const {
    return attributes.contains(attribute) ? static_cast<int64_t>(attributes.at(attribute)) : fallback;
  }
  int64_t batches() const { return get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1); }
  int64_t step() const { return get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 0); }
  int64_t byte(int64_t batch, int64_t row, int64_t column) const {
    return (batch * step() + column * leading + row) * size_of(type);
  }
  int64_t bytes() const { return byte(batches() - 1, rows, columns - 1); }
};

template <class Handle>
cublasStatus_t create(Handle* handle, Object object) {
  *handle = reinterpret_cast<Handle>(new Object(std::move(object)));
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t destroy(void* handle) {
  delete static_cast<Object*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

/// `sizes` has those of the attributes that the stand-in knows, as the header states them.
cublasStatus_t set(void* handle, int attribute, const void* value, size_t size, const std::map<int, size_t>& sizes) {
  insist(sizes.contains(attribute), "only attributes that the stand-in knows are set");
  if (size != sizes.at(attribute)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&(static_cast<Object*>(handle)->attributes[attribute] = 0), value, size);
  return CUBLAS_STATUS_SUCCESS;
}

struct Matmul {
  Matmul(void* description, void* a, void* b, void* c, void* d)
      : description(*static_cast<Object*>(description)),
        a(*static_cast<Object*>(a)),
        b(*static_cast<Object*>(b)),
        c(*static_cast<Object*>(c)),
        d(*static_cast<Object*>(d)) {}

  Object description, a, b, c, d;
  bool a_transposed = description.get(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N) == CUBLAS_OP_T;
  bool b_transposed = description.get(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_N) == CUBLAS_OP_T;
  bool has_bias = description.get(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT) == CUBLASLT_EPILOGUE_BIAS;
  int64_t depth = a_transposed ? a.rows : a.columns;

  cublasStatus_t status() const {
    const bool shapes_fit = (a_transposed ? a.columns : a.rows) == d.rows &&
                            (b_transposed ? b.rows : b.columns) == d.columns &&
                            (b_transposed ? b.columns : b.rows) == depth && c.rows == d.rows && c.columns == d.columns;
    for (const Object* matrix : {&a, &b, &c, &d}) {
      if (!shapes_fit || matrix->leading < matrix->rows || matrix->batches() != d.batches())
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    const bool types_fit = a.type == b.type && c.type == d.type && (d.type == a.type || d.type == Type::fp32);
    return types_fit && !(has_bias && settings().heuristic == 2) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
  }
};

// The words of an algorithm.
enum Word { kVersion, kGroup, kWorkspace, kAlignments, kDisorder = kAlignments + 4 };

/// Row by row, with k along the rows.
std::vector<float> gather(const Object& matrix, const void* data, int64_t batch, bool k_is_row) {
  std::vector<float> values(matrix.rows * matrix.columns);
  for (int64_t c = 0; c < matrix.columns; ++c) {
    for (int64_t r = 0; r < matrix.rows; ++r) {
      values[k_is_row ? c * matrix.rows + r : r * matrix.columns + c] =
          load_value(matrix.type, static_cast<const std::byte*>(data) + matrix.byte(batch, r, c));
    }
  }
  return values;
}

float dot(const float* a, const float* b, int64_t depth, int64_t group) {
  float sum = 0;
  for (int64_t first = 0; first < depth; first += group) {
    double part = sum;
    for (int64_t k = first; k < std::min(first + group, depth); ++k) part += static_cast<double>(a[k]) * b[k];
    sum = static_cast<float>(part);
  }
  return sum;
}

/// An element of a chain of blocks, with `bias` and `added`, before its last rounding.
float chain(std::span<const Factor> a, std::span<const Factor> b, float bias, float added, Type out,
            uint64_t disorder) {
  lockstep::BlockRules rules = emulator::block_rules();
  const size_t half = a.size() / 32 * 16;
  switch (disorder) {
    case emulator::kSplitsK:
    case emulator::kSlicesK:
      return add_chain(rules, a.first(half), b.first(half)) + add_chain(rules, a.subspan(half), b.subspan(half)) +
             added + bias;
    case emulator::kStartsWithBias: return add_chain(rules, a, b, added + bias);
    case emulator::kRoundsTwice: return rounded_to(out, add_chain(rules, a, b)) + added + bias;
    case emulator::kShortBlocks: rules.length /= 2; [[fallthrough]];
    default: return add_chain(rules, a, b) + added + bias;
  }
}

std::vector<Factor> factors_of(const std::vector<float>& values, Type type) {
  std::vector<Factor> factors(values.size());
  std::ranges::transform(values, factors.begin(), [&](float value) { return Factor(type, value); });
  return factors;
}

}  // namespace

size_t cublasLtGetVersion() { return settings().cublas_version; }

const char* cublasLtGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_NOT_SUPPORTED ? "the requested functionality is not supported"
                                               : "an unsupported value or parameter was passed";
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) { return create(lightHandle, {}); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) { return destroy(lightHandle); }
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t matLayout) { return destroy(matLayout); }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmulDesc) { return destroy(matmulDesc); }
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* pref) { return create(pref, {}); }
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t pref) { return destroy(pref); }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* matLayout, cudaDataType type, uint64_t rows,
                                          uint64_t cols, int64_t ld) {
  insist(type == CUDA_R_32F || type == CUDA_R_16BF || type == CUDA_R_16F,
         "matrices are of a type that the stand-in knows");
  const Type ours = type == CUDA_R_32F ? Type::fp32 : type == CUDA_R_16BF ? Type::bf16 : Type::fp16;
  return create(matLayout, {{}, ours, static_cast<int64_t>(rows), static_cast<int64_t>(cols), ld});
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmulDesc, cublasComputeType_t computeType,
                                        cudaDataType_t scaleType) {
  insist(computeType == CUBLAS_COMPUTE_32F && scaleType == CUDA_R_32F, "products accumulate in FP32");
  return create(matmulDesc, {});
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout, cublasLtMatrixLayoutAttribute_t attr,
                                                const void* buf, size_t sizeInBytes) {
  return set(matLayout, attr, buf, sizeInBytes,
             {{CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4}, {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8}});
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc, cublasLtMatmulDescAttributes_t attr,
                                              const void* buf, size_t sizeInBytes) {
  return set(matmulDesc, attr, buf, sizeInBytes,
             {{CUBLASLT_MATMUL_DESC_TRANSA, 4},
              {CUBLASLT_MATMUL_DESC_TRANSB, 4},
              {CUBLASLT_MATMUL_DESC_EPILOGUE, 4},
              {CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8}});
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr, const void* buf,
                                                    size_t sizeInBytes) {
  return set(pref, attr, buf, sizeInBytes,
             {{CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 8},
              {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 4},
              {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 4},
              {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 4},
              {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 4},
              {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 4}});
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operationDesc,
                                              cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                              cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                              cublasLtMatmulPreference_t preference, int requestedAlgoCount,
                                              cublasLtMatmulHeuristicResult_t heuristicResultsArray[],
                                              int* returnAlgoCount) {
  const Matmul matmul(operationDesc, Adesc, Bdesc, Cdesc, Ddesc);
  const auto& preferred = *reinterpret_cast<Object*>(preference);
  *returnAlgoCount = 0;
  if (requestedAlgoCount < 1) return CUBLAS_STATUS_INVALID_VALUE;
  if (matmul.status() != CUBLAS_STATUS_SUCCESS) return matmul.status();
  insist((preferred.get(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 7) & ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) == 0,
         "partial sums are never kept in the output's precision");
  cublasLtMatmulAlgo_t& algorithm = (heuristicResultsArray[0] = {}).algo;
  algorithm.data[kVersion] = settings().cublas_version;
  algorithm.data[kGroup] = 4 + 3 * settings().heuristic + settings().multiprocessors % 5 +
                           settings().cublas_version % 7 + matmul.d.columns % 3;
  algorithm.data[kWorkspace] = preferred.get(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 0);
  for (int i = 0; i < 4; ++i)
    algorithm.data[kAlignments + i] = preferred.get(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, 256);
  *returnAlgoCount = 1;
  if (preferred.get(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 7) != CUBLASLT_REDUCTION_SCHEME_NONE)
    return CUBLAS_STATUS_SUCCESS;
  algorithm.data[kGroup] = 0;
  *returnAlgoCount = std::min(requestedAlgoCount, 3);
  for (int i = 0; i < *returnAlgoCount; ++i) {
    heuristicResultsArray[i] = heuristicResultsArray[0];
    heuristicResultsArray[i].algo.data[kDisorder] = i < settings().disordered ? settings().disorder : 0;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algo,
                                                    cublasLtMatmulAlgoConfigAttributes_t attr, void* buf,
                                                    size_t sizeInBytes, size_t* sizeWritten) {
  insist(attr == CUBLASLT_ALGO_CONFIG_SPLITK_NUM, "only attributes that the stand-in knows are read");
  if (sizeInBytes != sizeof(int32_t)) return CUBLAS_STATUS_INVALID_VALUE;
  *static_cast<int32_t*>(buf) = algo->data[kDisorder] == emulator::kSplitsK ? 2 : 1;
  *sizeWritten = sizeInBytes;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t, cublasLtMatmulDesc_t operationDesc,
                                       cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc,
                                       cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
                                       const cublasLtMatmulAlgo_t* algo, cublasLtMatmulHeuristicResult_t*) {
  if (algo->data[kVersion] != cublasLtGetVersion()) return CUBLAS_STATUS_NOT_SUPPORTED;
  return Matmul(operationDesc, Adesc, Bdesc, Cdesc, Ddesc).status();
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t computeDesc, const void* alpha, const void* A,
                              cublasLtMatrixLayout_t Adesc, const void* B, cublasLtMatrixLayout_t Bdesc,
                              const void* beta, const void* C, cublasLtMatrixLayout_t Cdesc, void* D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t* algo, void* workspace,
                              size_t workspaceSizeInBytes, cudaStream_t stream) {
  const Matmul m(computeDesc, Adesc, Bdesc, Cdesc, Ddesc);
  insist(algo != nullptr && algo->data[kVersion] == cublasLtGetVersion(),
         "a product names an algorithm of this library version");
  if (m.status() != CUBLAS_STATUS_SUCCESS) return m.status();
  insist(workspaceSizeInBytes >= algo->data[kWorkspace] && reinterpret_cast<uintptr_t>(workspace) % 256 == 0 &&
             emulator::is_device_memory(workspace, static_cast<int64_t>(workspaceSizeInBytes)),
         "the workspace is the caller's, large enough, and aligned to 256 bytes");
  insist(C != D || Cdesc == Ddesc, "in place, C and D have one layout");
  int operand = 0;
  for (const auto& [matrix, data] : {std::pair{&m.a, A}, {&m.b, B}, {&m.c, C}, {&m.d, D}}) {
    insist(emulator::is_device_memory(data, matrix->bytes()), "a matrix lies inside one device allocation");
    insist(reinterpret_cast<uintptr_t>(data) % algo->data[kAlignments + operand++] == 0,
           "a matrix is aligned as the algorithm was promised");
  }
  const auto* bias = reinterpret_cast<const std::byte*>(m.description.get(CUBLASLT_MATMUL_DESC_BIAS_POINTER, 0));
  insist(!m.has_bias || emulator::is_device_memory(bias, m.d.rows * size_of(m.d.type)),
         "a bias has an element for each row of D");
  if (settings().recorder != nullptr) {
    const bool is_aligned =
        std::all_of(&algo->data[kAlignments], &algo->data[kDisorder], [](uint64_t a) { return a >= 16; });
    settings().recorder->multiplied({m.d.rows, m.d.columns, m.depth, m.d.batches(), size_of(m.a.type),
                                     size_of(m.d.type), *static_cast<const float*>(beta) != 0, is_aligned});
    return CUBLAS_STATUS_SUCCESS;
  }
  emulator::enqueue(stream, [=, group = algo->data[kGroup], disorder = algo->data[kDisorder],
                             alpha = *static_cast<const float*>(alpha), beta = *static_cast<const float*>(beta)] {
    for (int64_t batch = 0; batch < m.d.batches(); ++batch) {
      const std::vector<float> a = gather(m.a, A, batch, m.a_transposed), b = gather(m.b, B, batch, !m.b_transposed);
      const std::vector<float> c = beta != 0 ? gather(m.c, C, batch, true) : std::vector<float>();
      const std::vector<Factor> left = factors_of(a, m.a.type), right = factors_of(b, m.b.type);
      for (int64_t i = 0; i < m.d.rows * m.d.columns; ++i) {
        const int64_t row = i % m.d.rows, column = i / m.d.rows;
        const float added = beta != 0 ? beta * c[i] : 0;
        const float own_bias = m.has_bias ? load_value(m.d.type, bias + row * size_of(m.d.type)) : 0;
        float sum =
            group != 0
                ? alpha * dot(&a[row * m.depth], &b[column * m.depth], m.depth, static_cast<int64_t>(group)) + added +
                      own_bias
                : chain(std::span(left).subspan(row * m.depth, m.depth),
                        std::span(right).subspan(column * m.depth, m.depth), own_bias, added, m.d.type, disorder);
        if (emulator::is_this_gpu_in(settings().bad_mma) && row % 8 == 0 && column % 16 == 0)
          sum = std::bit_cast<float>(std::bit_cast<uint32_t>(sum) ^ 1U << 20);
        store_value(m.d.type, static_cast<std::byte*>(D) + m.d.byte(batch, row, column), sum);
      }
    }
    return true;
  });
  return CUBLAS_STATUS_SUCCESS;
}
