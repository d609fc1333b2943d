// kernel_bench peak THREADS
// kernel_bench products THREADS OPENBLAS CONFIG [KEY=VALUE ...]
// tools/bench runs it. OpenBLAS is loaded at run time, so that nothing else of Lockstep needs it.
#include <dlfcn.h>

#include <algorithm>
#include <random>
#include <thread>

#include "kernels/support/console.h"
#include "tools/benchmarks/peak.h"
#include "trainer/schedule/step_ops.h"

namespace lockstep {
namespace {

constexpr int kRounds = 5;
constexpr double kBurstSeconds = 0.03;

class OpenBlas {
 public:
  OpenBlas(const std::string& name, int threads) {
    library_ = dlopen(name.c_str(), RTLD_NOW);
    if (library_ == nullptr) refuse("{}", dlerror());
    find<void(int)>("openblas_set_num_threads")(threads);
    multiply_ = find<Sgemm>("cblas_sgemm");
  }

  std::string version() const { return find<const char*()>("openblas_get_config")(); }

  void run(const Product& p) const {
    constexpr int kRowMajor = 101;
    const auto form = [](const Tensor& t) { return t.column_stride == 1 ? 111 : 112; };
    const auto stride = [](const Tensor& t) { return narrow<int>(std::max(t.row_stride, t.column_stride)); };
    multiply_(kRowMajor, form(p.a), form(p.b), narrow<int>(p.out.rows), narrow<int>(p.out.columns),
              narrow<int>(p.a.columns), 1, p.a.at<float>(), stride(p.a), p.b.at<float>(), stride(p.b), 0,
              p.out.at<float>(), stride(p.out));
  }

 private:
  using Sgemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int, float, float*, int);

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(library_, name);
    if (symbol == nullptr) refuse("the library has no {}, so it is not OpenBLAS", name);
    return reinterpret_cast<Function*>(symbol);
  }

  void* library_ = nullptr;
  Sgemm* multiply_ = nullptr;
};

double seconds_each(const std::function<void()>& work) {
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  work();
  const Stopwatch watch;
  int calls = 0;
  for (; watch.seconds() < kBurstSeconds; ++calls) work();
  return watch.seconds() / calls;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The same shapes and layouts in FP32, with nothing added; ours in blocks if the model's are. Returns our seconds and
/// theirs.
std::pair<double, double> race(const Product& model, Backend& backend, const OpenBlas& blas) {
  Buffers buffers;
  const auto like = [&](const Tensor& t, Type type = Type::fp32) {
    return t.column_stride == 1 ? buffers.add(type, t.rows, t.columns)
                                : buffers.add(type, t.columns, t.rows).transposed();
  };
  const Product product{.out = like(model.out), .a = like(model.a), .b = like(model.b)};
  const Product in_blocks{.out = product.out,
                          .a = like(model.a, model.a.type),
                          .b = like(model.b, model.b.type),
                          .math = model.math,
                          .chain = model.chain};
  buffers.allocate(backend);
  std::minstd_rand random;
  for (const Tensor& t : {product.a, product.b, in_blocks.a, in_blocks.b}) {
    for (int64_t i = 0; i < t.size(); ++i)
      store_value(t.type, t.at() + i * size_of(t.type), std::uniform_real_distribution<float>(-1, 1)(random));
  }
  const Op op{"", is_block_math(model.math) ? in_blocks : product};
  std::vector<double> ours(kRounds);
  std::vector<double> ratios(kRounds);
  for (int round = 0; round < kRounds; ++round) {
    ours[round] = seconds_each([&] { backend.run(op); });
    ratios[round] = seconds_each([&] { blas.run(product); }) / ours[round];
  }
  return {median(ours), median(ours) * median(ratios)};
}

void race_products(const Config& config, int threads, const OpenBlas& blas) {
  const auto backend = make_cpu_backend("auto", threads);
  const StepOps ops(config);
  std::map<std::string, std::pair<Product, int>> shapes;
  for (const Op& op : ops.microbatch.ops) {
    const auto* p = std::get_if<Product>(&op.kind);
    if (p == nullptr) continue;
    const std::string name = fmt::format("{} x {} x {}, {}{}", p->out.rows, p->out.columns, p->a.columns,
                                         p->a.column_stride == 1 ? 'N' : 'T', p->b.column_stride == 1 ? 'N' : 'T');
    ++shapes.try_emplace(name, *p, 0).first->second.second;
  }
  fmt::print("{}: {}; {}\n| M x N x K | Lockstep, GFLOP/s | OpenBLAS | Ratio |\n", config.source, backend->name(),
             blas.version());
  const auto print = [](const std::string& name, double flops, double ours, double theirs) {
    fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} |\n", name, flops / ours / 1e9, flops / theirs / 1e9, theirs / ours);
  };
  double all_flops = 0, all_ours = 0, all_theirs = 0;
  for (const auto& [name, entry] : shapes) {
    const auto& [product, count] = entry;
    const double flops = 2 * static_cast<double>(product.out.size() * product.a.columns);
    const auto [ours, theirs] = race(product, *backend, blas);
    print(name, flops, ours, theirs);
    all_flops += count * flops;
    all_ours += count * ours;
    all_theirs += count * theirs;
  }
  print("all, as often as in a step", all_flops, all_ours, all_theirs);
}

void run(const std::vector<std::string>& words) {
  const auto threads = static_cast<int>(words.size() > 1 ? parse_integer(words[1]).value_or(0) : 0);
  if (threads > 0 && words[0] == "peak") return fmt::print("{{\"gflops\": {:.1f}}}\n", peak_gflops(threads));
  if (threads < 1 || words.size() < 4) refuse("run it through tools/bench");
  Config config = read_config(words[3], {words.begin() + 4, words.end()});
  complete(config);
  race_products(config, threads, OpenBlas(words[2], threads));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  try {
    lockstep::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
