#include "triage/report/difference.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/ops/case.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr int64_t kLongestPeriod = 4096;
constexpr int64_t kLeastRepeats = 3;
constexpr size_t kMostListed = 16;

/// Takes the period whose lanes the wrong elements fill most densely. A stuck bit leaves half of them right, and any
/// multiple of the period fits a little better by chance, so a longer one must fit much better.
void find_period(Difference& d) {
  const int64_t count = std::ssize(d.elements);
  const int64_t span = d.elements.back().index - d.elements.front().index;
  double best = std::max(0.2, static_cast<double>(count) / static_cast<double>(span + 1));
  for (int64_t period = 2; period <= std::min(kLongestPeriod, span / (kLeastRepeats - 1)); ++period) {
    std::set<int64_t> lanes;
    for (const WrongElement& element : d.elements) {
      lanes.insert(element.index % period);
      if (std::ssize(lanes) > period / 2) break;
    }
    const int64_t places = std::ssize(lanes) * (span / period + 1);
    const double density = static_cast<double>(count) / static_cast<double>(places);
    if (std::ssize(lanes) > period / 2 || count < kLeastRepeats * std::ssize(lanes) || density < 1.5 * best) continue;
    best = density;
    d.period = period;
    d.lanes.assign(lanes.begin(), lanes.end());
  }
}

/// A flip would have changed the elements among the wrong ones that had the other value. A stuck bit spares them.
bool is_stuck(const Difference& d, int64_t first, const Bytes& expected) {
  const uint64_t stuck = d.elements.front().observed & d.mask;
  if (std::ranges::any_of(d.elements, [&](const WrongElement& e) { return (e.observed & d.mask) != stuck; }))
    return false;
  int64_t spared = 0;
  for (int64_t index = d.elements.front().index; index < d.elements.back().index; ++index) {
    if (d.period > 0 && !std::ranges::binary_search(d.lanes, index % d.period)) continue;
    spared += (element_bits(d.type, expected, index - first) & d.mask) == stuck ? 1 : 0;
  }
  return spared > 0;
}

std::string effect_in(const Difference& d, int64_t first, const Bytes& expected) {
  const auto all = [&](const auto& holds) { return std::ranges::all_of(d.elements, holds); };
  if (std::has_single_bit(d.mask)) return is_stuck(d, first, expected) ? "stuck bit" : "one bit";
  if (all([](const WrongElement& e) { return e.observed == 0; })) return "zeroed run";
  const auto is_wild = [&](const WrongElement& e) {
    return !std::isfinite(load_value(d.type, reinterpret_cast<const std::byte*>(&e.observed)));
  };
  return is_storage_type(d.type) && all(is_wild) ? "not finite" : "several bits";
}

}  // namespace

std::optional<int> Difference::bit() const {
  return std::has_single_bit(mask) ? std::optional(std::countr_zero(mask)) : std::nullopt;
}

std::optional<Difference> difference_of(const std::string& output, const Tensor& view, int64_t first,
                                        const Bytes& expected, const Bytes& observed) {
  Difference d{output, view.type, view.columns};
  for (int64_t i = 0; i < view.size(); ++i) {
    WrongElement element{first + i};
    std::memcpy(&element.expected, &expected[i * size_of(d.type)], size_of(d.type));
    std::memcpy(&element.observed, &observed[i * size_of(d.type)], size_of(d.type));
    if (element.expected == element.observed || element_bits(d.type, expected, i) == element_bits(d.type, observed, i))
      continue;
    d.mask |= element.expected ^ element.observed;
    if (d.count++ < Difference::kMostElements) d.elements.push_back(element);
  }
  if (d.count == 0) return std::nullopt;
  find_period(d);
  d.effect = effect_in(d, first, expected);
  return d;
}

std::string bits_text(Type type, uint64_t bits) { return fmt::format("0x{:0{}x}", bits, 2 * size_of(type)); }

std::string value_text(Type type, uint64_t bits) {
  if (is_storage_type(type)) return fmt::format("{}", load_value(type, reinterpret_cast<const std::byte*>(&bits)));
  return type == Type::fp64 ? fmt::format("{}", std::bit_cast<double>(bits))
                            : std::to_string(static_cast<int64_t>(bits));
}

Value to_value(const Difference& d) {
  const auto element = [&](const WrongElement& e) {
    return Value::map({{"element", e.index},
                       {"row", e.index / d.columns},
                       {"column", e.index % d.columns},
                       {"expected", bits_text(d.type, e.expected)},
                       {"observed", bits_text(d.type, e.observed)},
                       {"xor", bits_text(d.type, e.expected ^ e.observed)}});
  };
  return Value::map(
      {{"output", d.output},
       {"type", name_of(d.type)},
       {"count", d.count},
       {"xor", bits_text(d.type, d.mask)},
       {"pattern", d.pattern()},
       {"effect", d.effect},
       {"period", d.period > 0 ? Value(d.period) : Value()},
       {"lanes", Value::list_of(d.lanes)},
       {"elements", Value::list_of(std::span(d.elements).first(std::min(kMostListed, d.elements.size())), element)}});
}

std::string describe(const Difference& d) {
  const WrongElement& e = d.elements.front();
  std::string text = d.effect;
  if (d.bit()) text += fmt::format(" (bit {})", *d.bit());
  if (d.count > 1) text += " in " + counted(d.count, "element");
  if (d.period > 0) text += fmt::format(", in {} of every {}", counted(std::ssize(d.lanes), "lane"), d.period);
  return fmt::format("{}; element {} of {} is {}, not {} (XOR {})", text, e.index, d.output,
                     bits_text(d.type, e.observed), bits_text(d.type, e.expected),
                     bits_text(d.type, e.expected ^ e.observed));
}

}  // namespace lockstep
