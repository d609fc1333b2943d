#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "kernels/support/error.h"
#include "kernels/support/file.h"
#include "kernels/support/unicode.h"
#include "kernels/support/value.h"

namespace lockstep {
namespace {

constexpr int64_t kLargestFileBytes = 1 << 20;
constexpr int64_t kMostValues = 100'000;
constexpr size_t kDeepestYaml = 32;
constexpr int kMostEmptyDocuments = 8;

/// Builds a Value from parser events, which unlike yaml-cpp's own tree lets the limits act while aliases expand.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string_view source) : source_(source) {}
  Value take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({Value(), 1}, mark.line + 1, anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    check_tag(mark, tag);
    if (text.find('\0') != std::string::npos) refuse("{}:{}: a value holds a NUL character", source_, mark.line + 1);
    add({Value(text), 1 + std::ssize(text) / 64}, mark.line + 1, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse("{}:{}: an alias stands inside what it names", source_, mark.line + 1);
    add(found->second, mark.line + 1, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    check_tag(mark, tag);
    open(mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    check_tag(mark, tag);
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

  /// Another program's tag, such as !include, changes what the value means.
  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    constexpr std::string_view kStandard = "tag:yaml.org,2002:";
    static const std::set<std::string> kHarmless = {"", "?", "!", "str", "int", "float", "bool", "seq", "map", "merge"};
    if (!kHarmless.contains(tag.starts_with(kStandard) ? tag.substr(kStandard.size()) : tag))
      refuse("{}:{}: the tag '{}' is not supported; write the value itself", source_, mark.line + 1, tag);
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() >= kDeepestYaml) refuse("{}:{}: nested more than {} deep", source_, mark.line + 1, kDeepestYaml);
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
    Value merged;
    for (size_t i = 0; i + 1 < children.size(); i += 2) {
      const Value& key = children[i];
      if (key.kind() != Value::Kind::text) refuse("{}:{}: a key must be a plain word", source_, key.line);
      if (!seen.insert(key.text()).second) {
        refuse("{}:{}: key '{}' is repeated; keep one of them", source_, key.line, key.text());
      }
      children[i + 1].line = key.line;
      if (key.text() == "<<") {
        merged = std::move(children[i + 1]);
      } else {
        members.push_back({key.text(), std::move(children[i + 1])});
      }
    }
    if (!seen.contains("<<")) return Value::map(std::move(members));
    // As YAML's merge key has it, a mapping's own keys come first, and then those of the earlier source.
    for (const Value& other : merged.kind() == Value::Kind::list ? merged.items() : std::vector{merged}) {
      if (other.kind() != Value::Kind::map)
        refuse("{}:{}: '<<' takes a mapping, or a list of them", source_, merged.line);
      for (const Value::Member& member : other.members()) {
        if (seen.insert(member.key).second) members.push_back(member);
      }
    }
    return Value::map(std::move(members));
  }

  std::string_view source_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Weighed> anchors_;
  int64_t weight_ = 0;
  Value root_;
};

/// What editors and web pages leave in a file unseen, at the line where the parser gave up or before it.
std::optional<std::string> hidden_cause(const std::string& text, int last_line) {
  std::istringstream lines(text);
  std::string line;
  for (int number = 1; number <= last_line && std::getline(lines, line); ++number) {
    const std::string code = line.substr(0, line.find('#'));
    const size_t start = code.find_first_not_of(" \t\r");
    if (code.starts_with("```")) return fmt::format("{}: a Markdown fence is not YAML; remove it", number);
    if (start != std::string::npos && code.find('\t') < start)
      return fmt::format("{}: a tab indents this line, and YAML takes only spaces", number);
    if (code.find("\xC2\xA0") != std::string::npos)
      return fmt::format("{}: has a no-break space, which is no space to YAML; type it again", number);
  }
  return std::nullopt;
}

/// Refuses what the parser would pass over, and a key with it.
void check_for_hidden_keys(const std::string& text, std::string_view source) {
  std::istringstream lines(text);
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (line.starts_with('%') && !line.starts_with("%YAML ") && !line.starts_with("%TAG "))
      refuse("{}:{}: '%' begins a YAML directive; a comment begins with '#'", source, number);
    for (const char* separator : {"\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"}) {
      if (line.find(separator) != std::string::npos)
        refuse("{}:{}: has a Unicode line separator, which is no line end to YAML; type it again", source, number);
    }
  }
}

}  // namespace

Value parse_yaml(const std::string& text, std::string_view source) {
  check_for_hidden_keys(text, source);
  std::istringstream stream(text);
  TreeBuilder first(source);
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(first);
    // Counted, because on some mistakes the parser finds empty documents without end.
    for (int documents = 1;; ++documents) {
      TreeBuilder next(source);
      if (!parser.HandleNextDocument(next)) break;
      if (const Value extra = next.take(); !extra.is_null() || documents == kMostEmptyDocuments)
        refuse("{}:{}: a second YAML document starts here; a file holds one", source, extra.line);
    }
  } catch (const YAML::Exception& error) {
    if (const auto cause = hidden_cause(text, error.mark.line + 1)) refuse("{}:{}", source, *cause);
    refuse("{}:{}: not valid YAML: {}", source, error.mark.line + 1, error.msg);
  }
  return first.take();
}

Value read_yaml_file(const std::string& path) {
  return parse_yaml(decode_text(read_input(path, kLargestFileBytes)), path);
}

}  // namespace lockstep
