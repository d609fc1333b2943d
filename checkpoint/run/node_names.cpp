#include "checkpoint/run/node_names.h"

#include <sstream>

#include "kernels/devices/hosts.h"
#include "kernels/support/text.h"

namespace lockstep {

NodeNames::NodeNames(const Path& file) {
  if (!std::filesystem::exists(file)) return;
  std::istringstream lines(read_input(file, 1 << 26));
  int64_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string place = fmt::format("{}:{}", file.string(), ++number);
    std::istringstream words(line.substr(0, line.find('#')));
    std::vector<std::string> nodes;
    for (std::string word; words >> word;) {
      std::vector<std::string> names;
      try {
        names = expand_host_list(word);
      } catch (const Error& error) {
        refuse("{}: {}", place, error.what());
      }
      if (nodes.empty()) nodes = names;
      if (names.size() != nodes.size())
        refuse("{}: {} has {} names, for {} nodes", place, word, names.size(), nodes.size());
      for (size_t i = 0; i < names.size(); ++i) {
        if (!is_host_name(names[i]) && !is_ip_address(names[i]))
          refuse("{}: '{}' is not a host's name; the file must be plain ASCII", place, names[i]);
        listed_.insert(nodes[i]);
        learn(names[i], nodes[i]);
      }
    }
  }
}

void NodeNames::learn(const std::string& host, const std::string& node) {
  const std::string name = lower_case(host), first = short_host(host);
  std::set<std::string>& longer = long_names_[first];
  if (name != first) longer.insert(name);
  if (node.empty() || (!listed_.empty() && !listed_.contains(node))) return;
  nodes_.try_emplace(lower_case(node), node);
  nodes_[name] = node;
  if (!is_ip_address(host) && !same_host(host, node)) own_names_.try_emplace(node, host);
  if (name != first && longer.size() == 1) nodes_.try_emplace(first, node);
}

bool NodeNames::knows(const std::string& host) const { return long_names_.contains(short_host(host)); }

std::string NodeNames::node(const std::string& host) const {
  const std::string name = lower_case(host), first = short_host(host);
  if (const auto found = nodes_.find(name); found != nodes_.end()) return found->second;
  const auto longer = long_names_.find(first);
  if (longer != long_names_.end() && longer->second.size() > 1) return host;
  const auto found = nodes_.find(first);
  return found != nodes_.end() ? found->second : host.substr(0, first.size());
}

std::string NodeNames::own_name(const std::string& host) const {
  if (nodes_.empty()) return host;
  const std::string known = node(host);
  const auto found = own_names_.find(known);
  const std::string& own = found != own_names_.end() ? found->second : known;
  return same_host(own, host) ? host : own;
}

Device NodeNames::as_launched(Device device) const {
  if (nodes_.empty()) return device;
  for (std::string* text : {&device.name, &device.hardware}) {
    if (text->empty() || (text == &device.hardware && device.has_uuid())) continue;
    const size_t end = std::min(text->find('/'), text->size());
    text->replace(0, end, own_name(text->substr(0, end)));
  }
  return device;
}

bool NodeNames::is_node(const std::string& node) const {
  if (!listed_.empty()) return listed_.contains(node);
  return is_host_name(node) && !is_ip_address(node) && (node != "localhost" || short_host(host_name()) == node);
}

}  // namespace lockstep
