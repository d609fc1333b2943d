// Setting a table of keys from a YAML file and from KEY=VALUE arguments.
#pragma once

#include <set>

#include "trainer/config/keys.h"

namespace lockstep {

/// Refuses a key that is unknown, that it has set before, or whose value does not fit.
class KeyReader {
 public:
  /// `places` gets where each key was given.
  KeyReader(std::vector<Key> keys, std::map<std::string, std::string>& places)
      : keys_(std::move(keys)), places_(places) {}

  /// Relative paths start at `base`.
  void set(const std::string& name, const Value& value, const std::string& place, const Path& base);
  void set_all(const Value& mapping, const std::string& prefix, const Path& file);
  void set_arguments(const std::vector<std::string>& arguments);

 private:
  std::vector<Key>::const_iterator first_in(const std::string& section) const;
  bool is_section(const std::string& name) const { return first_in(name) != keys_.end(); }

  std::vector<Key> keys_;
  std::map<std::string, std::string>& places_;
  std::set<std::string> seen_;
};

}  // namespace lockstep
