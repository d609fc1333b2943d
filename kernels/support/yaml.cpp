#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <set>
#include <sstream>

#include "kernels/support/error.h"
#include "kernels/support/file.h"
#include "kernels/support/value.h"

namespace lockstep {
namespace {

constexpr int64_t kLargestFileBytes = 1 << 20;
constexpr int64_t kMostValues = 100'000;
constexpr size_t kDeepest = 32;

/// Builds a Value from parser events, which unlike yaml-cpp's own tree lets the limits act while aliases expand.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string_view source) : source_(source) {}
  Value take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({Value(), 1}, mark.line + 1, anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor, const std::string& text) override {
    add({Value(text), 1 + std::ssize(text) / 64}, mark.line + 1, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse("{}:{}: an alias stands inside what it names", source_, mark.line + 1);
    add(found->second, mark.line + 1, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(mark, anchor);
  }
  void OnSequenceEnd() override { close(Value::list(std::move(open_.back().children))); }
  void OnMapEnd() override { close(paired(std::move(open_.back().children))); }

 private:
  struct Weighed {
    Value value;
    int64_t weight = 0;
  };
  struct Collection {
    int line;
    YAML::anchor_t anchor;
    int64_t weight_before;
    std::vector<Value> children;
  };

  void open(const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() >= kDeepest) refuse("{}:{}: nested more than {} deep", source_, mark.line + 1, kDeepest);
    open_.push_back({mark.line + 1, anchor, weight_, {}});
  }

  void close(Value value) {
    const Collection closed = std::move(open_.back());
    open_.pop_back();
    const int64_t weight = weight_ - closed.weight_before + 1;
    weight_ = closed.weight_before;
    add({std::move(value), weight}, closed.line, closed.anchor);
  }

  void add(Weighed node, int line, YAML::anchor_t anchor) {
    weight_ += node.weight;
    if (weight_ > kMostValues) refuse("{}:{}: expands to more than {} values", source_, line, kMostValues);
    node.value.line = line;
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node.value);
    } else {
      open_.back().children.push_back(std::move(node.value));
    }
  }

  Value paired(std::vector<Value> children) const {
    std::vector<Value::Member> members;
    std::set<std::string> seen;
    for (size_t i = 0; i + 1 < children.size(); i += 2) {
      const Value& key = children[i];
      if (key.kind() != Value::Kind::text) refuse("{}:{}: a key must be a plain word", source_, key.line);
      if (!seen.insert(key.text()).second) {
        refuse("{}:{}: key '{}' is repeated; keep one of them", source_, key.line, key.text());
      }
      children[i + 1].line = key.line;
      members.push_back({key.text(), std::move(children[i + 1])});
    }
    return Value::map(std::move(members));
  }

  std::string_view source_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Weighed> anchors_;
  int64_t weight_ = 0;
  Value root_;
};

}  // namespace

Value parse_yaml(const std::string& text, std::string_view source) {
  std::istringstream stream(text);
  TreeBuilder first(source);
  TreeBuilder second(source);
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(first);
    parser.HandleNextDocument(second);
  } catch (const YAML::Exception& error) {
    refuse("{}:{}: not valid YAML: {}", source, error.mark.line + 1, error.msg);
  }
  if (const Value extra = second.take(); !extra.is_null()) {
    refuse("{}:{}: a second YAML document starts here; a file holds one", source, extra.line);
  }
  return first.take();
}

Value read_yaml_file(const std::string& path) { return parse_yaml(read_input(path, kLargestFileBytes), path); }

}  // namespace lockstep
