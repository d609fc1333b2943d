#include "kernels/faults/injector.h"
#include "kernels/ops/op_list.h"
#include "kernels/reference/reference.h"
#include "tests/support.h"

namespace lockstep {
namespace {

using Values = std::vector<float>;
const Values kHealthy = {1, 2, 3, 4, 5, 6, 7, 8};

std::vector<Fault> faults(const std::string& yaml) { return parse_faults(parse_yaml(yaml, "f.yaml"), "f.yaml"); }

/// A faulty cpu2 that holds one logical tensor, in two pieces.
class Rig {
 public:
  explicit Rig(const std::string& keys)
      : backend_(with_faults(std::make_unique<ReferenceBackend>(), faults("- {device: cpu2, op: 'a/*', " + keys + "}"),
                             {"h/cpu2"})),
        tensor_(buffers_.add(Type::fp32, 1, 8)) {
    buffers_.allocate(*backend_);
  }

  Values run(int64_t step = 1, const std::vector<Seat>& group = {}, const char* address = "a/b/c") {
    backend_->announce(step, group);
    backend_->write_values(tensor_, kHealthy);
    for (const int64_t first : {0, 4}) backend_->run({address, Hold{tensor_.column_range(first, 4)}, {first, 8}});
    return backend_->read_values<float>(tensor_);
  }

 private:
  std::unique_ptr<Backend> backend_;
  Buffers buffers_;
  Tensor tensor_;
};

TEST(Injector, ChangesTheBitsThatItIsToldTo) {
  EXPECT_EQ(Rig("bit: 31, element: 5").run(), (Values{1, 2, 3, 4, 5, -6, 7, 8}));
  EXPECT_EQ(Rig("bit: [31, 22], element: 0").run()[0], -1.5);
  EXPECT_EQ(Rig("effect: stuck1, bit: 22, element: 1, length: 2").run(), (Values{1, 3, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(Rig("effect: stuck0, bit: 22, element: 1, length: 2").run(), (Values{1, 2, 2, 4, 5, 6, 7, 8}));
  EXPECT_EQ(Rig("effect: zero, element: 0, length: 2, stride: 3").run(), (Values{0, 0, 3, 0, 0, 6, 0, 0}));
  EXPECT_EQ(Rig("effect: zero, element: 0, stride: 1, range: [2.5, 5]").run(), (Values{1, 2, 0, 0, 0, 6, 7, 8}));
  EXPECT_TRUE(std::isnan(Rig("effect: nan, element: 7").run()[7]));
  EXPECT_NE(Rig("effect: random, element: 7, seed: 1").run()[7], 8);
}

TEST(Injector, CountsAnOpInPiecesAsOneExecution) {
  Rig rig("effect: zero, element: 2, length: 4, count: 1");
  EXPECT_EQ(rig.run(), (Values{1, 2, 0, 0, 0, 0, 7, 8}));
  EXPECT_EQ(rig.run(), kHealthy);
}

TEST(Injector, KeepsToItsStepsAddressAndPeer) {
  Rig rig("steps: '3:4', peer: cpu5");
  const std::vector<Seat> with_peer = {{5, {"h/cpu5"}}};
  EXPECT_EQ(rig.run(2, with_peer), kHealthy);
  EXPECT_NE(rig.run(3, with_peer), kHealthy);
  EXPECT_EQ(rig.run(3, {}), kHealthy);
  EXPECT_EQ(rig.run(3, with_peer, "x/b/c"), kHealthy);
  EXPECT_EQ(rig.run(5, with_peer), kHealthy);
}

TEST(Injector, DrawsAfreshOnEveryExecutionOfAStep) {
  Rig rig("probability: 0.25, seed: 5");
  Rig twin("probability: 0.25, seed: 5");
  int struck = 0;
  for (int i = 0; i < 1000; ++i) {
    const Values values = rig.run();
    ASSERT_EQ(pack(values), pack(twin.run()));
    struck += values != kHealthy ? 1 : 0;
  }
  EXPECT_NEAR(struck, 250, 50);
}

TEST(FaultFile, RefusesWhatCouldNeverStrike) {
  Buffers buffers;
  const std::vector<Op> ops = {{"forward/1/mlp.up", Hold{buffers.add(Type::bf16, 2, 4)}}};
  for (const auto& [yaml, message] : std::vector<std::pair<std::string, std::string>>{
           {"- {device: cpu1, op: forward/1/mlp.upp}",
            "f.yaml:1: op 'forward/1/mlp.upp' matches no address of this model; did you mean"},
           {"- {device: cpu1, op: '*', bit: 16}", "have 16 bits"},
           {"- {device: cpu1, op: '*', element: 8}", "has 8 elements"},
           {"- device: cpu1\n  efect: flip", "f.yaml:2: unknown key 'efect'; did you mean 'effect'?"},
           {"- {device: 2, op: '*'}", "'device' must be a device"},
           {"- {device: cpu1, op: '*', steps: '9:3'}", "'steps' must be"},
           {"- {op: '*'}", "needs both"},
           {"device: cpu1", "expected a list"}}) {
    const std::string& text = yaml;
    EXPECT_TRUE(fails_with(Exit::bad_input, message, [&] { check_faults_apply(faults(text), ops); }));
  }
}

TEST(Devices, AreKnownByTheirCoresOnlyWhenBoundToTheirOwn) {
  const std::vector<Placement> placements = {
      {"a", {0, 1}, 8}, {"b", {0, 1, 2, 3}, 4}, {"a", {4, 5, 6, 7}, 8}, {"a", {4, 5, 6, 7}, 8}};
  const std::vector<Seat> seats = cpu_seats(placements);
  EXPECT_EQ(seats[0].device, (Device{"a/cpu0", "a/cores:0-1"}));
  EXPECT_EQ(seats[1].device, (Device{"b/cpu0", ""}));
  EXPECT_EQ(seats[3].device, (Device{"a/cpu2", ""}));
  EXPECT_EQ(fair_thread_count(placements, 3), 2);
  EXPECT_TRUE(same_device(seats[0].device, {"a/cpu5", "a/cores:0-1"}));
  EXPECT_FALSE(same_device(seats[0].device, {"a/cpu0", "a/cores:2-3"}));
}

}  // namespace
}  // namespace lockstep
