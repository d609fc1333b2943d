// One input of a scenario as a list of ops. It is run once without a fault, and each op's outputs are kept, so that a
// trial can begin at any op.
#pragma once

#include <functional>

#include "kernels/ops/op_list.h"
#include "triage/campaign/workloads/scenario.h"

namespace lockstep::campaign {

/// A tensor that a fault can strike.
struct Place {
  Target target = Target::activations;
  /// Of the op that made it, or such as memory/all/weights.
  std::string address;
  /// For a stored tensor, its name.
  std::string name;
  /// Such as product, norm or output head; and a layer's number, embed or head.
  std::string kind;
  std::string layer;
  Tensor tensor;
  /// The number of its first element under `address`.
  int64_t first = 0;
  /// The first op that runs after the strike.
  size_t next = 0;
};

/// What a specimen put out.
struct Output {
  /// "nan" or "range" if it failed in a way that nobody could miss.
  std::string failure;
  /// Compared bit for bit: the tokens' losses, the logits, or the new state.
  std::vector<float> values;
  std::vector<int32_t> tokens;
  double loss = 0;
  /// Whether the task has been done rightly, if it has a right answer.
  std::optional<bool> is_right{};
};

class Specimen {
 public:
  explicit Specimen(Backend& backend) : backend_(backend) {}
  Specimen(const Specimen&) = delete;
  Specimen& operator=(const Specimen&) = delete;
  virtual ~Specimen() = default;

  Backend& backend() const { return backend_; }
  const std::vector<Op>& ops() const { return ops_; }
  const std::vector<Place>& places() const { return places_; }
  const Output& reference() const { return reference_; }
  double seconds() const { return seconds_; }

  /// Makes memory what it was before op `position` of the reference run.
  void seek(size_t position);
  /// What the host does just before that op.
  void lead_into(size_t position);
  /// Runs the ops from `position` on.
  Output finish(size_t position);

  /// The norm of the update's error over that of the update, if there is one.
  virtual std::optional<double> update_error(const Output& /*output*/) const { return std::nullopt; }
  /// Seeks to `place` and calls `strike`. Returns whether a checksum of the product there would have failed, if that
  /// is one.
  virtual std::optional<bool> strike_at(const Place& place, const std::function<void()>& strike);

 protected:
  /// Puts back what no op writes whole: the state, and what the host gives the ops.
  virtual void reset() = 0;
  virtual Output observe() = 0;

  void add_ops(const std::vector<Op>& ops) { ops_.insert(ops_.end(), ops.begin(), ops.end()); }
  /// Ends the constructor: runs the reference, and lists the places in the ops' outputs and in the weights.
  /// `lasting` are the buffers that outlive the ops.
  void take_reference(const Buffers& lasting, const Layout& layout, const Tensor& weights);

  Backend& backend_;
  std::vector<Op> ops_;
  std::map<size_t, std::function<void()>> before_;
  std::vector<Place> places_;

 private:
  void list_outputs();
  void list_weights(const Layout& layout, const Tensor& weights);

  struct Saved {
    Tensor tensor;
    Bytes bytes;
    size_t made_by = 0;
    size_t needed_until = 0;
  };
  std::vector<Saved> saved_;
  Output reference_;
  double seconds_ = 0;
};

std::string kind_of(const Op& op);

std::unique_ptr<Specimen> make_specimen(const Settings& settings, const Scenario& scenario, int64_t input,
                                        Backend& backend);

}  // namespace lockstep::campaign
