#include <nlohmann/json.hpp>
#include <set>

#include "kernels/support/error.h"
#include "kernels/support/value.h"

namespace lockstep {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kDeepest = 64;

Json exported(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null: return nullptr;
    case Value::Kind::boolean: return value.boolean();
    case Value::Kind::integer: return value.integer();
    case Value::Kind::real: return value.real();
    case Value::Kind::text: return value.text();
    case Value::Kind::list: {
      Json list = Json::array();
      for (const Value& item : value.items()) list.push_back(exported(item));
      return list;
    }
    case Value::Kind::map: break;
  }
  Json map = Json::object();
  for (const auto& [key, member] : value.members()) map[key] = exported(member);
  return map;
}

Value imported(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned() && !std::in_range<int64_t>(json.get<uint64_t>())) return json.get<double>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) return Value::list_of(json, imported);
  if (!json.is_object()) return {};
  std::vector<Value::Member> members;
  for (const auto& member : json.items()) members.push_back({member.key(), imported(member.value())});
  return Value::map(std::move(members));
}

class MemberReader : public nlohmann::json_sax<Json> {
 public:
  explicit MemberReader(const std::function<void(std::string_view, const Value&)>& take) : take_(take) {}

  bool null() final { return give({}); }
  bool boolean(bool value) final { return give(value); }
  bool number_integer(int64_t value) final { return give(value); }
  bool number_unsigned(uint64_t value) final { return give(imported(value)); }
  bool number_float(double value, const std::string&) final { return give(value); }
  bool string(std::string& value) final { return give(value); }
  bool binary(Json::binary_t&) final { return false; }
  bool key(std::string& name) final {
    key_ = name;
    return true;
  }
  bool start_object(size_t) final { return (depth_ == 0 || give({})) && ++depth_ > 0; }
  bool start_array(size_t) final { return give({}) && ++depth_ > 0; }
  bool end_object() final { return --depth_ >= 0; }
  bool end_array() final { return end_object(); }
  bool parse_error(size_t, const std::string&, const Json::exception& error) final {
    const std::string_view what = error.what();
    refuse("not valid JSON:{}", what.substr(what.find(']') + 1, 200));
  }

 private:
  bool give(const Value& value) const {
    if (depth_ == 0) refuse("not a JSON object");
    if (depth_ == 1) take_(key_, value);
    return true;
  }

  const std::function<void(std::string_view, const Value&)>& take_;
  std::string key_;
  int64_t depth_ = 0;
};

}  // namespace

void parse_members(std::string_view text, const std::function<void(std::string_view, const Value&)>& take) {
  MemberReader reader(take);
  Json::sax_parse(text, &reader);
}

std::string to_json(const Value& value, int indent) {
  return exported(value).dump(indent, ' ', false, Json::error_handler_t::replace);
}

Value parse_json(std::string_view text, std::string_view source, bool refuses_repeats) {
  std::set<std::string> keys;
  const auto limit_depth = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (refuses_repeats && depth == 1 && event == Json::parse_event_t::key &&
        !keys.insert(parsed.get<std::string>()).second)
      refuse("{}: has the key {} twice", source, parsed.dump().substr(0, 40));
    if (depth > kDeepest) refuse("{}: nested more than {} deep", source, kDeepest);
    return true;
  };
  try {
    return imported(Json::parse(text, limit_depth));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    refuse("{}: not valid JSON:{}", source, what.substr(what.find(']') + 1, 200));
  }
}

}  // namespace lockstep
