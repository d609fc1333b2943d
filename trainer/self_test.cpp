#include "trainer/self_test.h"

#include "kernels/reference/reference.h"
#include "trainer/stepper.h"

namespace lockstep {
namespace {

/// Computes as the reference does, and sets each op as a case for another back end.
class Examiner : public HostBackend {
 public:
  explicit Examiner(Backend& candidate) : candidate_(candidate) {}

  std::string name() const override { return "examiner"; }
  void run(const Op& op) override {
    if (!mismatch) mismatch = Case(reference_, op).check(candidate_);
  }

  std::optional<Mismatch> mismatch;

 private:
  ReferenceBackend reference_;
  Backend& candidate_;
};

/// It keeps every layer, and so every address.
Config miniature(Config config) {
  Architecture& model = config.model;
  model.key_heads = model.key_heads == model.heads ? 2 : 1;
  model.heads = 2;
  model.head_size = 16;
  model.width = 32;
  model.hidden = 64;
  model.context = model.positions = 24;
  model.vocab = 80;
  config.data = {.train = {"builtin:sums"}, .validation = {}};
  config.train.microbatches = 1;
  config.train.microbatch_size = 2;
  config.train.loss_scale = 256;
  return config;
}

}  // namespace

std::optional<Mismatch> self_test(Backend& backend, const Config& config) {
  const Config small = miniature(config);
  const Dataset data(small);
  const auto alone = solo_group({});
  Examiner examiner(backend);
  Stepper stepper(small, examiner, data);
  stepper.restore(initial_state(small));
  StepRecord record = stepper.attempt(*alone, 1, deal(1, alone->seats()));
  stepper.commit(*alone, record);
  return examiner.mismatch;
}

}  // namespace lockstep
