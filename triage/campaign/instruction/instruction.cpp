#include "triage/campaign/instruction/instruction.h"

#include <algorithm>
#include <set>

#include "kernels/ops/json.h"
#include "triage/campaign/instruction/tracee.h"

namespace lockstep::campaign {
namespace {

/// A trial hangs if it takes this many times the reference's time, and this much more.
constexpr double kHangFactor = 10;
constexpr double kHangSeconds = 0.5;
/// An op's counts are those of the first like it, and on other values it may end before the drawn instruction.
constexpr int kMostDraws = 20;

using Histogram = std::map<std::string, int64_t>;

/// Equal for ops that run the same code on other values.
std::string signature(const Op& op) {
  std::string text(kind_name(op));
  if (const auto* map = std::get_if<Map>(&op.kind)) text += std::to_string(static_cast<int>(map->function));
  if (const auto* norm = std::get_if<Norm>(&op.kind)) text += norm->centered ? "c" : "";
  for (const auto& tensors : {op.outputs(), op.inputs()}) {
    for (const Tensor& t : tensors)
      text +=
          fmt::format(" {}:{}x{}:{},{}", lockstep::name_of(t.type), t.rows, t.columns, t.row_stride, t.column_stride);
  }
  return text;
}

}  // namespace

std::optional<std::string> why_no_instruction_trials() { return std::nullopt; }

struct InstructionTrials::Counts {
  x86::Decoder decoder;
  std::map<std::string, std::string> groups;
  /// For the specimen in hand, by signature and by op.
  std::map<std::string, Histogram> known;
  std::vector<const Histogram*> of_op;
  std::vector<std::pair<std::string, int64_t>> classes;

  Tracee stop_in(Specimen& specimen, size_t position, const std::function<std::string()>& conclude) {
    const auto prepare = [&] {
      specimen.seek(position);
      specimen.lead_into(position);
    };
    return {decoder, prepare, [&] { specimen.backend().run(specimen.ops()[position]); }, conclude};
  }

  void count(Specimen& specimen) {
    of_op.clear();
    Histogram all;
    for (size_t i = 0; i < specimen.ops().size(); ++i) {
      const auto [entry, is_new] = known.try_emplace(signature(specimen.ops()[i]));
      if (is_new) {
        std::unordered_map<const x86::Instruction*, int64_t> executed;
        stop_in(specimen, i, {}).run_through([&](const x86::Instruction& one) { return ++executed[&one] < 0; });
        for (const auto& [instruction, times] : executed) {
          entry->second[instruction->name] += times;
          groups[instruction->name] = std::max(groups[instruction->name], instruction->group);
        }
      }
      of_op.push_back(&entry->second);
      for (const auto& [name, times] : entry->second) all[name] += times;
    }
    classes.assign(all.begin(), all.end());
    std::ranges::stable_sort(classes, std::greater(), &std::pair<std::string, int64_t>::second);
    // A group's mean needs one measured class, so each group's commonest goes first.
    std::set<std::string> seen;
    std::set<std::string> leaders;
    for (const auto& [name, times] : classes) {
      if (seen.insert(groups.at(name)).second) leaders.insert(name);
    }
    std::stable_partition(classes.begin(), classes.end(),
                          [&](const auto& entry) { return leaders.contains(entry.first); });
  }

  /// An op, and how many executions of the class (or of any, if it is empty) to let pass in it.
  std::pair<size_t, int64_t> draw(const std::string& wanted, Dice& dice) const {
    std::vector<int64_t> ends;
    int64_t total = 0;
    for (const Histogram* histogram : of_op) {
      for (const auto& [name, times] : *histogram) total += wanted.empty() || name == wanted ? times : 0;
      ends.push_back(total);
    }
    const int64_t drawn = dice.below(total);
    const size_t position = std::ranges::upper_bound(ends, drawn) - ends.begin();
    return {position, drawn - (position > 0 ? ends[position - 1] : 0)};
  }
};

InstructionTrials::InstructionTrials() : counts_(std::make_unique<Counts>()) {}
InstructionTrials::~InstructionTrials() = default;

Value InstructionTrials::census(Specimen& specimen) {
  counts_->known.clear();
  counts_->count(specimen);
  return Value::list_of(counts_->classes, [&](const auto& entry) {
    return Value::map({{"name", entry.first}, {"group", counts_->groups.at(entry.first)}, {"count", entry.second}});
  });
}

void InstructionTrials::run(const Settings& settings, Specimen& specimen, std::optional<int64_t> class_rank, Dice& dice,
                            Value& record) {
  require(counts_->of_op.size() == specimen.ops().size(), "a census comes before the trials");
  const std::string wanted = class_rank ? counts_->classes[*class_rank % std::ssize(counts_->classes)].first : "";
  for (int draws = 0; draws < kMostDraws; ++draws) {
    const std::pair<size_t, int64_t> drawn = counts_->draw(wanted, dice);
    const size_t position = drawn.first;
    int64_t to_pass = drawn.second;
    Tracee tracee = counts_->stop_in(specimen, position,
                                     [&] { return to_json(judge(settings, specimen, specimen.finish(position + 1))); });
    const x86::Instruction* struck = tracee.run_through(
        [&](const x86::Instruction& one) { return (wanted.empty() || one.name == wanted) && to_pass-- == 0; });
    if (struck == nullptr) continue;
    const x86::Register& written = struck->written;
    const bool is_integer = written.file != x86::Register::File::vector || struck->group == "vector integer";
    const auto bit = static_cast<int>(dice.below(written.bits));
    const Op& op = specimen.ops()[position];
    merge(record, Value::map({{"op", op.address.text()},
                              {"kind", kind_of(op)},
                              {"layer", op.address.place()},
                              {"instruction", struck->name},
                              {"group", struck->group},
                              {"execution", drawn.second},
                              {"register", written.name},
                              {"holds", tracee.holds_address(written) ? "address"
                                        : is_integer                  ? "integer"
                                                                      : "float"},
                              {"bit", bit}}));
    tracee.flip(written, bit);
    const Child::End end = tracee.finish(kHangSeconds + kHangFactor * specimen.seconds());
    try {
      const Value outcome = end.cause.empty() ? parse_json(end.answer, "a trial") : unrecoverable(end.cause);
      outcome["outcome"].text();
      return merge(record, outcome);
    } catch (const Error&) {
      return merge(record, unrecoverable("abort"));  // It has scribbled over its own answer.
    }
  }
  fail(Exit::failed, "no drawn instruction was reached in {} tries", kMostDraws);
}

}  // namespace lockstep::campaign
