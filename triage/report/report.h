// What a triage found, and how it is told: the answer, then the evidence, then the next command.
#pragma once

#include "kernels/support/error.h"
#include "kernels/support/text.h"
#include "trainer/judge/verdict.h"
#include "triage/evidence/search.h"
#include "triage/report/diagnosis.h"

namespace lockstep {

/// Work that only the device which recorded it has rechecked.
struct SelfChecked {
  std::string device;
  std::vector<StepRange> steps;
  int64_t microbatches = 0;
  auto fields() { return std::tie(device, steps, microbatches); }
};

/// A step that is out of range wherever it is computed.
struct Anomaly {
  int64_t step = 0;
  int64_t microbatch = 0;
  /// Whether two devices agree on every step before it.
  bool from_verified_state = false;
  auto fields() { return std::tie(step, microbatch, from_verified_state); }
};

/// How much of a culprit's work was compared, from its first fault on.
struct Exposure {
  Device device;
  int64_t microbatches = 0;
  int64_t steps = 0;
  auto fields() { return std::tie(device, microbatches, steps); }
};

struct WrittenReproducer {
  std::string path;
  bool synthetic = false;
  std::string device;
  auto fields() { return std::tie(path, synthetic, device); }
};

struct Report {
  Verdict verdict = Verdict::inconclusive;
  /// One for each culprit, and a diagnosis for each of those.
  std::vector<Finding> findings;
  std::vector<Diagnosis> diagnoses;
  /// Every wrong result.
  std::vector<Finding> mismatches;
  std::vector<Exposure> exposures;
  double confidence = 0.99;
  /// The steps that were replayed for every rank.
  std::vector<StepRange> whole;
  /// The steps before the first of those that nothing has verified. Hashes show only that a checkpoint is unchanged.
  std::vector<StepRange> taken_on_trust;
  /// Replayed; and asked for, but not replayed.
  std::vector<StepRange> steps;
  std::vector<StepRange> unchecked;
  /// The steps before the first finding that were not replayed whole. A fault may have begun there.
  std::vector<StepRange> unseen_before;
  std::vector<SelfChecked> self_checked;
  std::optional<int64_t> last_good_checkpoint;
  /// Of a live search.
  std::optional<int64_t> rounds;
  std::optional<int64_t> repeats;
  /// The least share of spoiled microbatches that a cleared device is known not to reach.
  std::optional<double> ruled_out;
  /// Of a PyTorch job: how often at most its repeated steps come out otherwise by themselves, and where one did.
  std::optional<double> race_ruled_out;
  std::string unstable_op;
  std::vector<Probed> tree;
  std::vector<std::string> probed_devices;
  std::optional<WrittenReproducer> reproducer;
  /// Of a fork: why the steps that it took from another run may be wrong.
  std::string inherited;
  /// What the reader should know, and does not bear on the verdict.
  std::vector<std::string> notes;
  std::optional<Anomaly> anomaly;
  /// What stayed open or stood in the way, and what would settle it.
  std::vector<std::string> reasons;
  /// Only this rank's share of some steps was replayed.
  std::optional<int64_t> rank;
  bool drill = false;
  /// Of inference: the ids, as JSON, of the requests that were answered with wrong bits.
  std::vector<std::string> wrong_requests;

  // For the next commands.
  std::string run;
  /// As the last launch stored them, and the keys and options that say where moved data is.
  std::vector<std::string> train_arguments, train_overrides, triage_options;
  /// The command that checks those steps.
  std::string parent_triage;
  /// The words with which train stores the run's first checkpoint again, if the lack of it left steps unchecked.
  std::vector<std::string> restoring;
  bool is_job = false;
  auto fields() {
    return std::tie(diagnoses, mismatches, exposures, confidence, whole, taken_on_trust, repeats, ruled_out, tree,
                    probed_devices, reproducer, notes, verdict, findings, steps, unchecked, unseen_before, self_checked,
                    last_good_checkpoint, rounds, anomaly, reasons, rank, drill, run, train_arguments, race_ruled_out,
                    unstable_op, is_job, wrong_requests, train_overrides, triage_options, inherited, parent_triage,
                    restoring);
  }
};

Value to_value(const std::vector<StepRange>& ranges);
Value to_value(const Report& report);
std::string describe(const Report& report);
/// The same in parts: the answer with its evidence, and what to type next.
std::string describe_verdict(const Report& report);
std::vector<std::string> next_commands(const Report& report);

/// What happened and what to do about it, in a few plain sentences.
std::string explain(const Report& report);

/// The options of train that leave out the devices of `findings`.
std::vector<std::string> excluding(const std::vector<Finding>& findings);
/// Says that faults were injected.
std::string drill_line();

}  // namespace lockstep
