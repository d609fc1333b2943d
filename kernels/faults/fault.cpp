#include "kernels/faults/fault.h"

#include <algorithm>

#include "kernels/devices/device.h"

namespace lockstep {
namespace {

const std::vector<std::string> kEffects = {"flip", "stuck0", "stuck1", "zero", "random", "nan", "scale"};
const std::vector<std::string> kKeys = {
    "device", "op",   "effect", "bit",  "element",     "length", "stride",   "range", "steps", "probability", "count",
    "seed",   "peer", "factor", "busy", "instruction", "kernel", "instance", "lane",  "word",  "permanent"};

/// One `key: value` of a fault.
class Field {
 public:
  Field(const std::string& source, const std::string& key, const Value& value)
      : source_(source), key_(key), value_(value) {}

  [[noreturn]] void expected(std::string_view what) const {
    const std::string found = value_.kind() == Value::Kind::text ? ", not '" + value_.text() + "'" : "";
    refuse("{}:{}: '{}' must be {}{}", source_, value_.line, key_, what, found);
  }

  const std::string& text(std::string_view what) const {
    if (value_.kind() != Value::Kind::text) expected(what);
    return value_.text();
  }

  int64_t integer(int64_t least, int64_t most = int64_t{1} << 62) const {
    const std::string what = most < 1000 ? fmt::format("a whole number from {} to {}", least, most)
                                         : fmt::format("a whole number, {} or more", least);
    const auto number = parse_integer(text(what));
    if (!number || *number < least || *number > most) expected(what);
    return *number;
  }

  double real(double most, std::string_view what) const {
    const auto number = parse_real(text(what));
    if (!number || *number < 0 || *number > most) expected(what);
    return *number;
  }

  std::string device() const {
    constexpr std::string_view kWhat = "a device, such as cpu2 or node7/gpu3";
    if (!is_device_word(text(kWhat))) expected(kWhat);
    return value_.text();
  }

  template <class Enum>
  Enum choice(const std::vector<std::string>& words) const {
    const std::string what = "one of " + join(words, ", ");
    const auto found = std::ranges::find(words, lower_case(text(what)));
    if (found == words.end()) expected(what);
    return static_cast<Enum>(found - words.begin());
  }

  std::vector<int64_t> bits() const {
    if (value_.kind() != Value::Kind::list) return {integer(0, 63)};
    std::vector<int64_t> bits;
    for (const Value& item : value_.items()) bits.push_back(Field(source_, key_, item).integer(0, 63));
    if (bits.empty()) expected("a bit or a list of bits");
    return bits;
  }

  std::pair<double, double> range() const {
    constexpr std::string_view kWhat = "two sizes, the smaller first, such as [0.5, 2.0]";
    if (value_.kind() != Value::Kind::list || value_.items().size() != 2) expected(kWhat);
    const double high = Field(source_, key_, value_.items()[1]).real(std::numeric_limits<double>::max(), kWhat);
    return {Field(source_, key_, value_.items()[0]).real(high, kWhat), high};
  }

  StepRange steps() const {
    constexpr std::string_view kWhat = R"(a step or a range, such as 37, "37:50" or "37:")";
    const auto range = parse_step_range(text(kWhat));
    if (!range) expected(kWhat);
    return *range;
  }

 private:
  const std::string& source_;
  const std::string& key_;
  const Value& value_;
};

Fault parse_fault(const Value& entry, const std::string& source) {
  Fault fault;
  fault.place = fmt::format("{}:{}", source, entry.line);
  if (entry.kind() != Value::Kind::map) refuse("{}: a fault is a mapping with 'device' and 'op'", fault.place);
  for (const auto& [key, value] : entry.members()) {
    const Field field(source, key, value);
    if (std::ranges::find(kKeys, key) == kKeys.end()) {
      refuse("{}:{}: unknown key '{}'{}", source, value.line, key, suggestion(key, kKeys));
    }
    if (key == "device") fault.device = field.device();
    if (key == "op") fault.op = field.text("an address or a glob, such as forward/1/mlp.up");
    if (key == "effect") fault.effect = field.choice<Effect>(kEffects);
    if (key == "bit") fault.bits = field.bits();
    if (key == "element") fault.element = field.integer(0);
    if (key == "length") fault.length = field.integer(1);
    if (key == "stride") fault.stride = field.integer(0);
    if (key == "range") fault.range = field.range();
    if (key == "steps") fault.steps = field.steps();
    if (key == "probability") fault.probability = field.real(1, "a number from 0 to 1");
    if (key == "count") fault.count = field.integer(1);
    if (key == "seed") fault.seed = field.integer(0);
    if (key == "factor") fault.factor = field.real(std::numeric_limits<float>::max(), "a number, 0 or more");
    if (key == "busy") fault.busy = field.integer(0);
    if (key == "peer") fault.peer = field.device();
    if (key == "instruction")
      fault.instruction = field.choice<InstructionClass>({kInstructionClasses.begin(), kInstructionClasses.end()});
    if (key == "kernel") fault.kernel = field.text("a glob over the kernels' mangled names");
    if (key == "instance") fault.instance = field.integer(0);
    if (key == "lane") fault.lane = field.integer(0, 31);
    if (key == "word") fault.word = field.integer(0, 3);
    if (key == "permanent") fault.permanent = field.choice<int>({"false", "true"}) == 1;
  }
  for (const char* key : fault.instruction ? std::vector{"element", "length", "stride", "range", "factor"}
                                           : std::vector{"kernel", "instance", "lane", "word", "permanent"}) {
    if (!entry[key].is_null())
      refuse("{}: '{}' is for a fault {} 'instruction'", fault.place, key, fault.instruction ? "without" : "with");
  }
  if (fault.instruction && fault.effect > Effect::stuck1)
    refuse("{}: an instruction's effect is flip, stuck0 or stuck1", fault.place);
  if (fault.device.empty() || fault.op.empty()) refuse("{}: a fault needs both 'device' and 'op'", fault.place);
  return fault;
}

void check_fault_applies(const Fault& fault, const std::vector<Op>& ops) {
  std::vector<std::string> addresses;
  int64_t elements = 0;
  int64_t bits = 0;
  for (const Op& op : ops) {
    if (addresses.empty() || addresses.back() != op.address.text()) addresses.push_back(op.address.text());
    if (!matches_glob(fault.op, op.address.text())) continue;
    const Tensor output = op.outputs().front();
    elements = std::max({elements, output.size(), op.piece.total});
    if (fault.effect == Effect::scale && !is_storage_type(output.type))
      refuse("{}: effect scale needs floating-point values, and '{}' has {}", fault.place, op.address.text(),
             name_of(output.type));
    bits = std::max(bits, 8 * size_of(output.type));
  }
  if (elements == 0) {
    refuse("{}: op '{}' matches no address of this model{}", fault.place, fault.op, suggestion(fault.op, addresses));
  }
  if (fault.element >= elements) {
    refuse("{}: element {} is outside '{}', which has {}", fault.place, *fault.element, fault.op,
           counted(elements, "element"));
  }
  for (const int64_t bit : fault.bits) {
    if (bit >= bits && !fault.instruction)
      refuse("{}: bit {} is outside '{}', whose elements have {} bits", fault.place, bit, fault.op, bits);
  }
}

}  // namespace

std::vector<Fault> parse_faults(const Value& list, const std::string& source) {
  if (list.kind() != Value::Kind::list) {
    refuse("{}:{}: expected a list of faults, each starting with '- device:'", source, std::max(list.line, 1));
  }
  std::vector<Fault> faults;
  for (const Value& entry : list.items()) faults.push_back(parse_fault(entry, source));
  return faults;
}

void check_faults_apply(const std::vector<Fault>& faults, const std::vector<Op>& ops) {
  for (const Fault& fault : faults) check_fault_applies(fault, ops);
}

}  // namespace lockstep
