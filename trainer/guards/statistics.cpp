#include "trainer/guards/statistics.h"

#include <algorithm>
#include <cmath>

#include "kernels/numbers/portable.h"

#include "kernels/support/format.h"

namespace lockstep {
namespace {

/// The history weighs a new step by this much, and judges once it has seen this many.
constexpr double kLevelRate = 1.0 / 4;
constexpr double kSpreadRate = 1.0 / 32;
constexpr double kReachRate = 1.0 / 512;
constexpr int64_t kLeastHistory = 4;
/// Healthy batches raise the norms of several tensors at once, by far more than they raise one alone. So a tensor that
/// leads all others of its microbatch by this many octaves gets the plain limit, and any other a wider one.
constexpr double kLead = 1.25;
constexpr double kNormSpreads = 12;
/// A loss is a spike if it passes its level by this many of its mean distances, and by this share.
constexpr double kLossSpreads = 8;
constexpr double kLeastLossLimit = 0.1;
/// The Wasserstein distance is between distributions of log2|g|, in units of this many octaves.
constexpr double kOctavesPerUnit = 16;
/// A tensor whose samples are noisy gets this many of its mean distances, if that is more than the threshold.
constexpr double kShapeSpreads = 10;
/// A window must be better than the best before it by this share.
constexpr double kLeastProgress = 0.001;

double octaves(int16_t packed) { return packed / static_cast<double>(TensorReading::kPerOctave); }

double median(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

template <class Shape>
double distance(const TensorReading& reading, const Shape& shape) {
  double sum = 0;
  for (size_t part = 0; part < shape.size(); ++part) sum += std::abs(octaves(reading.shape[part]) - shape[part]);
  return sum / static_cast<double>(shape.size()) / kOctavesPerUnit;
}

/// The worst Wasserstein alarm about one microbatch.
struct Worst {
  double excess = 1;
  std::string evidence;
};

}  // namespace

/// The medians of one tensor over a step's microbatches. Unlike a mean, they do not move with the outlier.
class Statistics::Peers {
 public:
  Peers(const std::vector<Reading>& readings, size_t tensor) {
    std::vector<double> values;
    const auto middle = [&](bool TensorReading::*present, const auto& value) {
      values.clear();
      for (const Reading& reading : readings) {
        if (!reading.tensors.empty() && reading.tensors[tensor].*present)
          values.push_back(octaves(value(reading.tensors[tensor])));
      }
      return values.empty() ? 0 : median(values);
    };
    norm = middle(&TensorReading::has_norm, [](const TensorReading& t) { return t.norm; });
    norms = std::ssize(values);
    for (size_t part = 0; part < shape.size(); ++part)
      shape[part] = middle(&TensorReading::has_shape, [&](const TensorReading& t) { return t.shape[part]; });
    shapes = std::ssize(values);
  }

  /// A reading must be far from both peers and history. One microbatch has no peers, and the median of two lies
  /// halfway.
  static double nearer(double from_peers, int64_t peers, double from_history) {
    return peers < 2 ? from_history : std::min(from_history, peers == 2 ? 2 * from_peers : from_peers);
  }
  double norm_distance(const TensorReading& reading, const History& history) const {
    const double own = octaves(reading.norm);
    return nearer(std::abs(own - norm), norms, std::abs(own - history.norm.level));
  }
  double shape_distance(const TensorReading& reading, const History& history) const {
    return nearer(distance(reading, shape), shapes, distance(reading, history.shape));
  }

  double norm = 0;
  Shape shape{};
  int64_t norms = 0;
  int64_t shapes = 0;
};

void Statistics::Track::follow(double middle, double distance, double farthest) {
  if (seen > 0) reach = std::max(farthest, reach * (1 - kReachRate));
  if (seen > 0) spread += std::max(kSpreadRate, 1 / static_cast<double>(seen)) * (distance - spread);
  level = seen++ == 0 ? middle : level + kLevelRate * (middle - level);
}

Statistics::Statistics(GuardConfig config, std::vector<std::string> tensors)
    : config_(std::move(config)),
      outlier_octaves_(portable::log(config_.outlier) / portable::kLn2High),
      tensors_(std::move(tensors)),
      history_(tensors_.size()) {}

double Statistics::norm_limit(const History& history) const {
  return std::max({outlier_octaves_ + 1, kNormSpreads * history.norm.spread, history.norm.reach});
}

double Statistics::shape_limit(const History& history) const {
  return std::max({config_.wasserstein, kShapeSpreads * history.distance.spread, history.distance.reach});
}

double Statistics::loss_limit() const {
  return std::max(kLeastLossLimit * std::max(loss_.level, 1.0), kLossSpreads * loss_.spread);
}

std::vector<Alarm> Statistics::check(const StepRecord& record, const std::vector<Reading>& readings) const {
  std::vector<Alarm> alarms;
  if (!config_.statistics || record.skipped) return alarms;
  std::vector<std::vector<double>> norms(readings.size(), std::vector<double>(tensors_.size()));
  std::vector<Worst> shapes(readings.size());
  for (size_t t = 0; t < tensors_.size(); ++t) {
    const History& history = history_[t];
    const Peers peers(readings, t);
    for (size_t m = 0; m < readings.size(); ++m) {
      const TensorReading& own = readings[m].tensors[t];
      if (own.has_norm && history.norm.seen >= kLeastHistory) norms[m][t] = peers.norm_distance(own, history);
      if (own.has_shape && history.distance.seen >= kLeastHistory) {
        const double far = peers.shape_distance(own, history);
        if (far / shape_limit(history) > shapes[m].excess) {
          shapes[m] = {far / shape_limit(history),
                       fmt::format("the gradient of {} is at Wasserstein distance {:.3f}, past the limit of {:.3f}",
                                   tensors_[t], far, shape_limit(history))};
        }
      }
    }
  }
  for (const Execution& e : record.microbatches) {
    if (const auto evidence = norm_outlier(norms[e.microbatch]))
      alarms.push_back({Guard::norm, e.rank, e.microbatch, *evidence});
    if (const Worst& worst = shapes[e.microbatch]; worst.excess > 1)
      alarms.push_back({Guard::wasserstein, e.rank, e.microbatch, worst.evidence});
  }
  check_loss(record, alarms);
  return alarms;
}

std::optional<std::string> Statistics::norm_outlier(const std::vector<double>& distances) const {
  std::vector<double> sorted = distances;
  std::ranges::sort(sorted, std::greater());
  const bool one_leads = sorted.size() < 2 || sorted[0] > sorted[1] + kLead;
  const bool all_moved = sorted[sorted.size() / 2] > outlier_octaves_;
  for (size_t t = 0; t < distances.size(); ++t) {
    const double limit =
        (one_leads || all_moved) && distances[t] == sorted[0] ? outlier_octaves_ : norm_limit(history_[t]);
    if (distances[t] > limit) {
      return fmt::format("the gradient norm of {} is {:.1f} octaves from the usual, past the limit of {:.1f}",
                         tensors_[t], distances[t], limit);
    }
  }
  return std::nullopt;
}

void Statistics::check_loss(const StepRecord& record, std::vector<Alarm>& alarms) const {
  for (const Execution& e : record.microbatches) {
    if (loss_.seen >= kLeastHistory && e.result.loss > loss_.level + loss_limit()) {
      alarms.push_back({Guard::loss_spike, e.rank, e.microbatch,
                        fmt::format("its loss is {:.3f}, where {:.3f} is usual", e.result.loss, loss_.level)});
    } else if (stalled_at_) {
      alarms.push_back({Guard::stall, e.rank, e.microbatch,
                        fmt::format("the mean loss of the last {} steps, {:.4f}, is no better than before",
                                    config_.stall_steps, *stalled_at_)});
    }
  }
}

void Statistics::learn(const StepRecord& record, const std::vector<Reading>& readings) {
  if (!config_.statistics || record.skipped) return;
  for (size_t t = 0; t < tensors_.size(); ++t) {
    History& history = history_[t];
    const Peers peers(readings, t);
    double norm_distances = 0, farthest_norm = 0;
    double shape_distances = 0, farthest_shape = 0;
    for (const Reading& reading : readings) {
      const TensorReading& own = reading.tensors[t];
      const double norm = own.has_norm ? peers.norm_distance(own, history) : 0;
      const double shape = own.has_shape ? peers.shape_distance(own, history) : 0;
      norm_distances += std::min(norm, norm_limit(history));
      shape_distances += std::min(shape, shape_limit(history));
      farthest_norm = std::max(farthest_norm, norm);
      farthest_shape = std::max(farthest_shape, shape);
    }
    if (peers.norms > 0)
      history.norm.follow(peers.norm, norm_distances / static_cast<double>(peers.norms), farthest_norm);
    if (peers.shapes == 0) continue;
    const double rate = history.distance.seen == 0 ? 1 : kLevelRate;
    for (size_t part = 0; part < history.shape.size(); ++part)
      history.shape[part] += rate * (peers.shape[part] - history.shape[part]);
    history.distance.follow(0, shape_distances / static_cast<double>(peers.shapes), farthest_shape);
  }

  double distances = 0;
  for (const Execution& e : record.microbatches)
    distances += std::min(std::abs(e.result.loss - loss_.level), loss_limit());
  loss_.follow(record.loss, distances / static_cast<double>(record.microbatches.size()), 0);

  stalled_at_.reset();
  window_sum_ += record.loss;
  if (++window_steps_ < config_.stall_steps) return;
  const double mean = std::exchange(window_sum_, 0) / static_cast<double>(std::exchange(window_steps_, 0));
  if (best_window_ && mean > *best_window_ * (1 - kLeastProgress)) stalled_at_ = mean;
  best_window_ = std::min(mean, best_window_.value_or(mean));
}

}  // namespace lockstep
