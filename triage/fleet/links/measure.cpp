#include "triage/fleet/links/measure.h"

#include <algorithm>
#include <ctime>

#include "kernels/numbers/digest.h"
#include "kernels/ops/op_list.h"
#include "kernels/support/console.h"
#include "trainer/data/dataset.h"

namespace lockstep::fleet {
namespace {

constexpr int64_t kLargestSubset = 8;
constexpr int64_t kCpuBytes = 1 << 20;
constexpr int64_t kGpuBytes = 256 << 20;
/// A GPU's subset is slow to connect, so more is made of each.
constexpr int kCpuRepeats = 3;
constexpr int kGpuRepeats = 15;

struct Measured {
  double seconds = 0;
  bool is_wrong = false;
  auto fields() { return std::tie(seconds, is_wrong); }
};

using Subset = std::vector<int>;

class LinkTest {
 public:
  LinkTest(const LinkTestRequest& request, Group& group, Backend& backend)
      : request_(request), group_(group), backend_(backend), is_gpu_(backend.gpu_stream() != nullptr) {
    std::map<std::string, std::vector<int>> by_host;
    for (int member = 0; member < group.size(); ++member)
      by_host[group.seats()[member].device.host()].push_back(member);
    for (const auto& [host, members] : by_host) {
      if (by_host.size() > 1) units_.push_back(members);
      for (const int member : by_host.size() > 1 ? Subset() : members) units_.push_back({member});
    }
    is_crowded_ = request.is_crowded || (by_host.size() == 1 && !is_gpu_);
    if (request.include) hold(*request.include);
    const int64_t bytes = request.bytes > 0 ? request.bytes : is_gpu_ ? kGpuBytes : kCpuBytes;
    values_ = buffers_.add(Type::int64, 1, round_up(bytes / 8, 2));
    group.run_checked([&] { buffers_.allocate(backend); });
  }

  void run(const std::function<void(const std::vector<LinkTrial>&)>& keep) {
    const Stopwatch watch;
    for (int64_t round = 0; round == 0 || group_.share(watch.seconds() < request_.seconds, 0); ++round) {
      const int64_t units = std::ssize(units_);
      const bool is_pair = round % 2 == 1;
      const int64_t size = is_pair ? 2 : std::clamp<int64_t>(units / 2, 2, kLargestSubset);
      std::vector<int> order(units);
      for (int64_t i = 0; i < units; ++i) {
        const std::vector<int>& members = units_[shuffled(i, units, request_.seed, round)];
        order[i] = members[mix(index_key(round * units + i) ^ request_.seed) / 7 % members.size()];
      }
      if (request_.include) {
        keep(run_with_control(round, is_pair, size, order));
        continue;
      }
      std::vector<Subset> subsets;
      for (int64_t first = 0; first + size <= units; first += size)
        subsets.emplace_back(&order[first], &order[first] + size);
      // Where ranks share cores, subsets that ran at once would time each other.
      if (request_.is_crowded) subsets.resize(1);
      keep(measure(round, is_pair, subsets));
    }
  }

 private:
  void hold(const std::string& word) {
    const auto is_it = [&](const std::vector<int>& members) {
      const Device& device = group_.seats()[members.front()].device;
      return std::ssize(units_) == group_.size() && names_device(word, device) ? true : device.host() == word;
    };
    if (std::ranges::count_if(units_, is_it) != 1 || units_.size() < 3) {
      throw SharedError(Exit::bad_input,
                        fmt::format("--include {}: must name one of three or more hosts of this launch, or on "
                                    "a single host one of three or more devices",
                                    word));
    }
    held_ = *std::ranges::find_if(units_, is_it);
  }

  /// In a drawn order, so that going first favours neither.
  std::vector<LinkTrial> run_with_control(int64_t round, bool is_pair, int64_t size, std::vector<int> order) {
    const auto held = std::ranges::find_first_of(order, held_);
    std::rotate(order.begin(), held, held + 1);
    std::vector<LinkTrial> trials;
    for (const uint64_t turn : {0, 1}) {
      const bool is_control = (turn + mix(index_key(round) + request_.seed) / 2) % 2 == 1;
      const auto first = order.begin() + (is_control ? 1 : 0);
      trials.push_back(measure(round, is_pair, {Subset(first, first + size)}).front());
      trials.back().is_control = is_control;
    }
    return trials;
  }

  std::vector<LinkTrial> measure(int64_t round, bool is_pair, std::vector<Subset> subsets) {
    const auto own =
        std::ranges::find_if(subsets, [&](const Subset& s) { return std::ranges::count(s, group_.index()) > 0; });
    Measured measured;
    group_.run_split([&] {
      const auto part = group_.split(static_cast<int>(own - subsets.begin()));
      if (own != subsets.end()) measured = take_part(*part, round, is_pair);
    });
    const std::vector<Measured> all = group_.gather(measured);
    std::vector<LinkTrial> trials;
    for (Subset& subset : subsets) {
      std::ranges::sort(subset);
      LinkTrial& trial = trials.emplace_back(LinkTrial{is_pair ? "pair" : "all-reduce",
                                                       {},
                                                       8 * values_.size(),
                                                       0,
                                                       {},
                                                       is_crowded_,
                                                       false,
                                                       request_.drill,
                                                       std::time(nullptr)});
      for (const int member : subset) {
        trial.devices.push_back(group_.seats()[member].device.name);
        trial.seconds = std::max(trial.seconds, all[member].seconds);
        if (all[member].is_wrong) trial.wrong.push_back(trial.devices.back());
      }
    }
    return trials;
  }

  /// Each gives its own multiple of one pattern, so that all know the result.
  Measured take_part(Group& part, int64_t round, bool is_pair) {
    const auto factor = [&](int member) { return index_key(part.seats()[member].rank) >> 38; };
    std::vector<uint64_t> sent(values_.size());
    std::vector<uint64_t> right(values_.size());
    for (int64_t i = 0; i < values_.size(); ++i) {
      // Small enough that no sum overflows a signed integer.
      const uint64_t pattern = mix(index_key(i) + round) >> 33;
      const auto term = [&](int member) { return pattern * factor(member); };
      sent[i] = term(part.index());
      for (int member = 0; member < part.size(); ++member)
        right[i] += !is_pair || member == 2 * i / values_.size() ? term(member) : 0;
    }
    backend_.announce(1, part.seats());
    Measured measured;
    std::vector<double> times;
    for (int repeat = 0; repeat <= (is_gpu_ ? kGpuRepeats : kCpuRepeats); ++repeat) {
      backend_.write_values(values_, sent);
      backend_.run({"reduce/all/send", Hold{values_}});
      backend_.read_values<uint64_t>(values_.column_range(0, 1));
      part.gather(0);
      const Stopwatch watch;
      if (is_pair) part.gather_shards(backend_, values_);
      if (!is_pair) part.start_sum(backend_, values_);
      part.finish();
      if (repeat > 0) times.push_back(watch.seconds());  // The first one connects.
      backend_.run({"reduce/all/receive", Hold{values_}});
      measured.is_wrong |= backend_.read_values<uint64_t>(values_) != right;
    }
    std::ranges::sort(times);
    measured.seconds = times[times.size() / 2];
    return measured;
  }

  const LinkTestRequest& request_;
  Group& group_;
  Backend& backend_;
  bool is_gpu_;
  bool is_crowded_ = false;
  /// The members of each host, or on a single host each alone. A subset takes one member from each of its units.
  std::vector<std::vector<int>> units_;
  std::vector<int> held_;
  Buffers buffers_;
  Tensor values_;
};

}  // namespace

void test_links(const LinkTestRequest& request, Group& group, Backend& backend,
                const std::function<void(const std::vector<LinkTrial>&)>& keep) {
  LinkTest(request, group, backend).run(keep);
}

}  // namespace lockstep::fleet
