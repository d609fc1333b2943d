#include <algorithm>
#include <unordered_map>

#include "kernels/support/format.h"
#include "tests/cuda/ptx/kernel.h"

namespace ptx {
namespace {

using Kind = Instruction::Kind;
using Words = std::vector<std::string>;

Words words_of(std::string_view text, std::string_view separators) {
  Words words;
  for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_of(separators, at), text.size());
    words.emplace_back(text.substr(at, end - at));
    at = end;
  }
  return words;
}

/// Each operand as its words: a vector's registers, an address's base and offset, or two results joined by a bar.
std::vector<Words> operands_of(std::string_view text) {
  std::vector<Words> operands;
  for (size_t at = 0; (at = text.find_first_not_of(" \t,;", at)) != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_of(text[at] == '{' ? "}" : ",;", at), text.size());
    operands.push_back(words_of(text.substr(at, end - at), " \t,{}[]+|"));
    at = end + 1;
  }
  return operands;
}

std::string name_in(std::string_view entry) { return words_of(entry.substr(0, entry.find('(')), " \t\n").back(); }

class Parser {
 public:
  Kernel parse(std::string_view text) {
    kernel_.name = name_in(text);
    for (const std::string& line : words_of(text.substr(text.find('(') + 1), "\n")) {
      ++line_;
      read(std::string_view(line).substr(0, line.find("//")));
    }
    for (const auto& [position, label] : branches_) kernel_.code[position].target = labels_.at(label);
    return std::move(kernel_);
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const {
    throw Violation(fmt::format("the interpreter does not know {}, in {}", what, kernel_.name));
  }

  void read(std::string_view line) {
    const Words words = words_of(line, " \t;");
    if (words.empty() || words[0] == "{" || words[0] == "}" || words[0] == ")") return;
    if (words[0].ends_with(':')) {
      labels_[words[0].substr(0, words[0].size() - 1)] = static_cast<int>(kernel_.code.size());
    } else if (words[0] == ".param") {
      if (kernel_.parameter_bytes != 0 || !line.ends_with(']')) refuse("parameters other than one struct");
      kernel_.parameter_bytes = std::stoi(std::string(line.substr(line.find('[') + 1)));
    } else if (words[0] == ".maxntid") {
      kernel_.most_threads = std::stoi(words[1]);
    } else if (words[0] == ".local" || words[0] == ".shared") {
      refuse(words[0] + " variables");
    } else if (!words[0].starts_with('.')) {
      const bool is_guarded = words[0].starts_with('@');
      const std::string& opcode = words[is_guarded ? 1 : 0];
      Instruction instruction = decode(opcode, operands_of(line.substr(line.find(opcode) + opcode.size())));
      if (is_guarded) {
        instruction.guard_is_negated = words[0][1] == '!';
        instruction.guard = number_of(words[0].substr(words[0].find('%')));
      }
      kernel_.code.push_back(std::move(instruction));
    }
  }

  int number_of(const std::string& word) {
    const auto [entry, is_new] = numbers_.try_emplace(word, kernel_.registers);
    if (!is_new) return entry->second;
    if (word.starts_with('%')) {
      if (word.find('.') != std::string::npos || word == "%laneid") refuse(word);
    } else if (word.starts_with("0f") || word.starts_with("0d")) {
      kernel_.constants[entry->second] = std::stoull(word.substr(2), nullptr, 16);
    } else if (word.starts_with('-') || std::isdigit(word[0]) != 0) {
      kernel_.constants[entry->second] = std::stoull(word, nullptr, 0);
    } else if (word.ends_with("param_0") || word.find("shared_memory") != std::string::npos) {
      kernel_.constants[entry->second] = 0;  // Each is all of its space.
    } else {
      refuse(word);
    }
    return kernel_.registers++;
  }

  void append(std::vector<int>& registers, const Words& words) {
    for (const std::string& word : words) registers.push_back(number_of(word));
  }

  void take_address(Instruction& instruction, const Words& address) {
    instruction.sources.push_back(number_of(address[0]));
    if (address.size() > 1) instruction.offset = std::stoll(address[1], nullptr, 0);
  }

  void decode_access(Instruction& instruction, const Words& parts, const std::vector<Words>& operands) {
    const bool loads = parts[0] == "ld";
    const auto has = [&](const char* part) { return std::ranges::count(parts, part) > 0; };
    instruction.kind = loads ? Kind::load : Kind::store;
    // No kernel makes a generic address of shared memory, and one that did would be out of bounds.
    instruction.space = has("shared") ? Space::shared : has("param") ? Space::parameter : Space::global;
    instruction.element_bytes = std::stoi(parts.back().substr(1)) / 8;
    instruction.is_signed = parts.back().starts_with('s');
    take_address(instruction, operands[loads ? 1 : 0]);
    append(loads ? instruction.results : instruction.sources, operands[loads ? 0 : 1]);
  }

  Instruction decode(const std::string& opcode, const std::vector<Words>& operands) {
    static const std::map<std::string, Kind> plain = {
        {"ret", Kind::exit},
        {"bar.sync", Kind::barrier},
        {"membar.gl", Kind::fence},
        {"cp.async.wait_all", Kind::await_copies},
        {"atom.global.inc.u32", Kind::atomic_increment},
        {"atom.global.or.b32", Kind::atomic_or},
        {"shfl.sync.bfly.b32", Kind::shuffle_by_xor},
        {"shfl.sync.idx.b32", Kind::shuffle_by_index},
        {"ldmatrix.sync.aligned.m8n8.x4.shared.b16", Kind::load_matrices},
        {"ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16", Kind::load_matrices},
        {"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", Kind::mma},
        {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", Kind::mma}};
    const Words parts = words_of(opcode, ".");
    Instruction instruction;
    instruction.opcode = opcode;
    instruction.line = line_;
    if (parts[0] == "ld" || parts[0] == "st") {
      decode_access(instruction, parts, operands);
    } else if (parts[0] == "bra") {
      instruction.kind = Kind::branch;
      branches_[kernel_.code.size()] = operands[0][0];
    } else if (opcode == "cp.async.cg.shared.global") {
      // The offset of the source, if it has one, becomes a further source.
      instruction.kind = Kind::start_copy;
      take_address(instruction, operands[0]);
      append(instruction.sources,
             {operands[1][0], operands[2][0], operands.back()[0], operands[1].size() > 1 ? operands[1][1] : "0"});
    } else {
      for (size_t i = 0; i < operands.size(); ++i)
        append(i == 0 ? instruction.results : instruction.sources, operands[i]);
      if (const auto found = plain.find(opcode); found != plain.end()) {
        instruction.kind = found->second;
        finish_plain(instruction, parts, operands);
      } else {
        finish_arithmetic(instruction, parts);
      }
    }
    return instruction;
  }

  void finish_plain(Instruction& instruction, const Words& parts, const std::vector<Words>& operands) {
    instruction.is_transposed = std::ranges::count(parts, "trans") > 0;
    instruction.is_bf16 = std::ranges::count(parts, "bf16") > 0;
    if (instruction.kind == Kind::barrier) instruction.results.clear();
    if (parts[0] != "atom" && parts[0] != "ldmatrix") return;
    instruction.sources.clear();
    take_address(instruction, operands[1]);
    if (operands.size() > 2) append(instruction.sources, operands[2]);
  }

  void finish_arithmetic(Instruction& instruction, const Words& parts) {
    const bool moves = parts[0] == "mov";
    const char* form = moves && instruction.results.size() == 2   ? ".unpack"
                       : moves && instruction.sources.size() == 2 ? ".pack"
                                                                  : "";
    instruction.arithmetic = arithmetic_of(instruction.opcode + form);
    if (instruction.arithmetic == nullptr) refuse(instruction.opcode);
    if (parts[0].ends_with('c')) instruction.sources.push_back(kCarryRegister);
    if (parts[1] == "cc") instruction.results.push_back(kCarryRegister);
  }

  Kernel kernel_;
  int line_ = 0;
  std::unordered_map<std::string, int> numbers_ = {{"%tid.x", kThreadRegister}, {"%ctaid.x", kBlockRegister}};
  std::map<std::string, int> labels_;
  std::map<size_t, std::string> branches_;
};

}  // namespace

std::map<std::string, std::string_view> split_module(std::string_view module) {
  std::map<std::string, std::string_view> kernels;
  for (size_t at = module.find(".entry"); at != std::string_view::npos;) {
    const size_t next = module.find(".entry", at + 1);
    const std::string_view text = module.substr(at, next - at);
    kernels[name_in(text)] = text.substr(0, text.rfind('}'));
    at = next;
  }
  return kernels;
}

Kernel parse_kernel(std::string_view text) { return Parser().parse(text); }

}  // namespace ptx
