#include <random>

#include "kernels/cpu/cpu.h"
#include "kernels/ops/json.h"
#include "tests/kernels/op_cases.h"
#include "tests/support.h"
#include "triage/diagnosis/digests.h"
#include "triage/page/page.h"

namespace lockstep {
namespace {

Difference after(const std::function<void(int64_t, uint32_t&)>& spoil) {
  std::mt19937 random(5);
  std::vector<uint32_t> right(2000);
  for (uint32_t& bits : right) bits = 0x3f000000 | random() % 0x800000;
  std::vector<uint32_t> wrong = right;
  for (int64_t i = 0; i < std::ssize(wrong); ++i) spoil(i, wrong[i]);
  const auto bytes = [](const std::vector<uint32_t>& values) {
    return Bytes(std::as_bytes(std::span(values)).begin(), std::as_bytes(std::span(values)).end());
  };
  Buffer buffer;
  return difference_of("out", dense_view(buffer, Type::fp32, 20, 100), 0, bytes(right), bytes(wrong)).value();
}

TEST(Difference, NamesItsPattern) {
  const Difference one = after([](int64_t i, uint32_t& x) { x ^= i == 17 ? 1 << 22 : 0; });
  EXPECT_EQ(std::tuple(one.pattern(), one.bit(), one.elements[0].index), std::tuple("one bit", 22, 17));
  EXPECT_EQ(after([](int64_t i, uint32_t& x) { x ^= i >= 9 && i < 70 ? 1 << 4 : 0; }).pattern(), "one bit");
  EXPECT_EQ(after([](int64_t i, uint32_t& x) { x |= i >= 9 && i < 70 ? 1 << 4 : 0; }).pattern(), "stuck bit");
  EXPECT_EQ(after([](int64_t i, uint32_t& x) { x = i >= 9 && i < 17 ? 0 : x; }).pattern(), "zeroed run");
  EXPECT_EQ(after([](int64_t i, uint32_t& x) { x = i == 9 ? 0x7fc00000 : x; }).pattern(), "not finite");
  EXPECT_EQ(after([](int64_t i, uint32_t& x) { x ^= i == 9 ? 0x5005 : 0; }).pattern(), "several bits");
  for (const int64_t period : {2, 7, 32, 100}) {
    const Difference flipped = after([&](int64_t i, uint32_t& x) { x ^= i % period == 1 ? 8 : 0; });
    const Difference stuck = after([&](int64_t i, uint32_t& x) { x &= i % period == 1 ? ~8U : ~0U; });
    EXPECT_EQ(std::tuple(flipped.period, flipped.lanes, flipped.effect),
              std::tuple(period, std::vector<int64_t>{1}, "one bit"));
    EXPECT_EQ(std::tuple(stuck.pattern(), stuck.period, stuck.effect),
              std::tuple("periodic lanes", period, "stuck bit"));
  }
  EXPECT_EQ(after([](int64_t i, uint32_t& x) { x = i % 32 / 4 == 2 ? 0 : x; }).lanes,
            (std::vector<int64_t>{8, 9, 10, 11}));
}

TEST(Digests, GiveAwayOneWrongElementAndNeverGuessAtTwo) {
  const auto backend = make_cpu_backend("auto", 1);
  Buffers buffers;
  const Tensor tensor = buffers.add(Type::fp32, 30, 50);
  buffers.allocate(*backend);
  std::mt19937 random(3);
  std::vector<float> right(tensor.size());
  for (float& x : right) x = std::normal_distribution<float>()(random);
  backend->write_values(tensor, right);
  for (int bit = 0; bit < 30; ++bit) {
    std::vector<float> wrong = right;
    const auto flip = [&](int64_t i) {
      wrong[i] = std::bit_cast<float>(std::bit_cast<uint32_t>(wrong[i]) ^ 1U << bit);
    };
    const auto solved = [&] {
      return solve_digest(*backend, tensor, 1000, 1, digest_of(wrong, 1000) - digest_of(right, 1000));
    };
    flip(int64_t{37} * bit);
    EXPECT_EQ(std::pair(solved().value().elements[0].index, solved().value().bit()),
              std::pair(int64_t{1000} + int64_t{37} * bit, std::optional(bit)));
    flip(1499);
    EXPECT_FALSE(solved());
  }
}

TEST(Case, OfEveryKindOfOpComesBackWholeFromItsText) {
  const auto backend = make_cpu_backend("auto", 1);
  std::set<std::string_view> kinds;
  for_each_op_case(9, 6, 40, [&](Case& posed) {
    Case copy(posed.data());
    EXPECT_EQ(copy.data().op, posed.data().op);
    EXPECT_FALSE(copy.check(*backend)) << copy.op().address.text();
    kinds.insert(kind_name(copy.op()));
  });
  EXPECT_GE(kinds.size(), std::variant_size_v<Op::Kind> - 2);
}

TEST(Page, StaysSmallForAThousandDevicesAndAHundredThousandSteps) {
  constexpr int kDevices = 1024;
  constexpr int64_t kSteps = 100'000;
  Timeline timeline;
  timeline.work = WorkMap({1, kSteps});
  Report report;
  for (int device = 0; device < kDevices; ++device) {
    report.probed_devices.push_back(fmt::format("node{}/gpu{}", device / 8, device % 8));
    const size_t line = timeline.work.line_of(report.probed_devices.back());
    for (int64_t step = 1; step <= kSteps; step += 250)
      timeline.work.add(line, step, step > 60'000 ? Work::verified : Work::unchecked);
  }
  timeline.work.add(777, 71'234, Work::wrong);
  for (int64_t step = 1; step <= kSteps; ++step) {
    const auto x = static_cast<double>(step);
    timeline.loss.push_back({x, step == 80'001 ? 9 : 2 + 800 / (x + 100) + std::sin(x) / 20});
    timeline.grad_norm.push_back({x, step == 5 ? NAN : 1.1 + std::sin(x)});
    if (step % 100 == 0) timeline.checkpoints.push_back(x);
  }
  Pool pool{0, kDevices};
  for (int round = 1; pool.size() > 1; ++round) {
    const int middle = pool.first + pool.size() / 2;
    for (const Pool half : {Pool{pool.first, middle}, Pool{middle, pool.end}})
      report.tree.push_back({round, half, !half.holds(777)});
    pool = middle > 777 ? Pool{pool.first, middle} : Pool{middle, pool.end};
  }
  report.verdict = Verdict::hardware;
  report.mismatches = report.findings = {{.seat = Seat{777, {"node97/gpu1"}}, .step = 71'234}};
  report.diagnoses.resize(1);
  const std::string page = report_page(report, timeline);
  EXPECT_LT(page.size(), 150'000);
  EXPECT_NE(page.find("node97/gpu1, steps 71001-71500: wrong"), std::string::npos);
  // For the test that opens it in a browser.
  if (const char* path = std::getenv("LOCKSTEP_LARGE_PAGE")) write_atomically(path, page);
}

}  // namespace
}  // namespace lockstep
