// The specimen of a training step, as one device sees it: its microbatch, the sum with the others', and the update.
#pragma once

#include "trainer/step/stepper.h"
#include "triage/campaign/workloads/specimen.h"

namespace lockstep::campaign {

/// `address` with * for a layer's number and without the suffix of a checksummed product: a glob for guard.abft.ops.
std::string glob_for(const Address& address);

class Training : public Specimen {
 public:
  Training(const Scenario& scenario, int64_t input, Backend& backend);

  std::optional<double> update_error(const Output& output) const override;
  std::optional<bool> strike_at(const Place& place, const std::function<void()>& strike) override;
  /// For each glob of products, the time that checksumming them adds to a microbatch, as a share of its time.
  std::map<std::string, double> measure_checksum_costs();

 private:
  void reset() override;
  Output observe() override;
  void list_moments();
  /// Runs op `position` with its checksums, and `between` right after the op itself.
  void run_checked(size_t position, const std::function<void()>& between);
  const Instrument* checksum_of(size_t position) const;

  const Scenario& scenario_;
  Config config_;
  Stepper stepper_;
  std::vector<std::pair<Tensor, Bytes>> first_values_;
};

}  // namespace lockstep::campaign
