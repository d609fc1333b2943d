#include "kernels/faults/ptx.h"

#include <algorithm>
#include <map>
#include <sstream>

namespace lockstep {
namespace {

InstructionClass class_of(const std::string& opcode, int bits) {
  using enum InstructionClass;
  const std::string name = opcode.substr(0, opcode.find('.'));
  if (bits == 1) return predicate;
  if (name == "mma") return tensor_core;
  if (name == "mov" || name == "selp" || name == "shfl" || name == "cvta" || opcode.starts_with("ld.param"))
    return move;
  if (name == "ld" || name == "ldmatrix" || name == "atom") return load;
  if (name == "cvt") return conversion;
  return opcode.ends_with(".f32") ? fp32 : opcode.ends_with(".f64") ? fp64 : integer;
}

/// The registers of the first operand, unless that is an address.
std::vector<std::string> written_by(std::string operands) {
  operands.erase(0, operands.find_first_not_of(" \t"));
  if (!operands.starts_with('%') && !operands.starts_with('{')) return {};
  operands.resize(operands.find_first_of(operands.starts_with('{') ? "}" : ",;"));
  // The predicate after a bar says only whether a shuffle's lane was in range.
  operands = operands.substr(0, operands.find('|'));
  std::ranges::replace_if(
      operands, [](char c) { return c == '{' || c == ','; }, ' ');
  std::istringstream words(operands);
  std::vector<std::string> registers;
  for (std::string word; words >> word;) {
    if (word.starts_with('%')) registers.push_back(word);
  }
  return registers;
}

std::string spoil(const PtxSite& site, const PtxStrike& strike) {
  const auto& [name, width] = site.results[strike.word % std::ssize(site.results)];
  uint64_t mask = 0;
  for (const int64_t bit : strike.bits) mask |= uint64_t{1} << bit % width;
  if (mask == 0) return "";
  if (width == 1 && strike.effect == Effect::flip) return fmt::format("@%fi_hit not.pred {0}, {0};\n", name);
  if (width == 1) return fmt::format("@%fi_hit mov.pred {}, {};\n", name, strike.effect == Effect::stuck1 ? -1 : 0);
  if (strike.effect == Effect::stuck0) mask ^= ~uint64_t{0} >> (64 - width);
  const char* opcode = strike.effect == Effect::flip ? "xor" : strike.effect == Effect::stuck1 ? "or" : "and";
  return fmt::format("@%fi_hit {0}.b{1} {2}, {2}, {3:#x};\n", opcode, width, name, mask);
}

}  // namespace

PtxKernel::PtxKernel(const std::string& module, int threads) : threads_(threads) {
  std::map<std::string, int> widths;
  std::istringstream text(module);
  for (std::string whole; std::getline(text, whole);) {
    Line& line = lines_.emplace_back(Line{whole + "\n"});
    std::istringstream words(whole);
    std::string opcode, rest;
    words >> opcode;
    if (opcode == ".reg") {
      std::string type, name;
      words >> type >> name;
      widths[name.substr(0, name.find('<'))] = type == ".pred" ? 1 : std::stoi(type.substr(2));
      body_ = lines_.size();
    }
    if (opcode.starts_with('@')) {
      line.guard = opcode + " ";
      words >> opcode;
    }
    if (body_ == 0 || opcode.empty() || std::islower(static_cast<unsigned char>(opcode[0])) == 0) continue;
    line.returns = opcode.starts_with("ret");
    std::getline(words, rest);
    PtxSite site{opcode};
    for (const std::string& name : opcode.starts_with("bar") ? std::vector<std::string>() : written_by(rest))
      site.results.emplace_back(name, widths.at(name.substr(0, name.find_first_of("0123456789"))));
    if (site.results.empty()) continue;
    site.kind = class_of(opcode, site.results.front().second);
    line.site = sites_.size();
    sites_.push_back(std::move(site));
  }
}

std::string PtxKernel::rewritten(const std::string& start,
                                 const std::function<std::string(const Line&)>& rewrite) const {
  std::string text;
  for (size_t i = 0; i < lines_.size(); ++i) {
    if (i == body_) {
      text += fmt::format(
          ".reg .pred %fi_hit;\n.reg .b32 %fi_thread, %fi_span, %fi_n<{}>;\n.reg .b64 %fi_out;\n"
          "mov.u32 %fi_thread, %tid.x;\nmov.u32 %fi_span, %ctaid.x;\nmad.lo.s32 %fi_thread, %fi_span, {}, "
          "%fi_thread;\n{}",
          kInstructionClasses.size(), threads_, start);
    }
    text += rewrite(lines_[i]);
  }
  return text;
}

std::string PtxKernel::counting(uint64_t address) const {
  const size_t classes = kInstructionClasses.size();
  std::string start =
      fmt::format("mul.wide.u32 %fi_out, %fi_thread, {};\nadd.s64 %fi_out, %fi_out, {};\n", 4 * classes, address);
  for (size_t kind = 0; kind < classes; ++kind) start += fmt::format("mov.u32 %fi_n{}, 0;\n", kind);
  return rewritten(start, [&](const Line& line) {
    std::string before;
    if (line.site)
      before =
          fmt::format("{0}add.s32 %fi_n{1}, %fi_n{1}, 1;\n", line.guard, static_cast<int>(sites_[*line.site].kind));
    for (size_t kind = 0; kind < classes && line.returns; ++kind)
      before += fmt::format("{}st.global.u32 [%fi_out+{}], %fi_n{};\n", line.guard, 4 * kind, kind);
    return before + line.text;
  });
}

/// A thread counts its executions up to 0, and is struck while the count lies below its span.
std::string PtxKernel::striking(const PtxStrike& strike, uint64_t address) const {
  const std::string start = fmt::format(
      "{}setp.eq.u32 %fi_hit, %fi_thread, {};\nselp.b32 %fi_span, {}, 0, %fi_hit;\nmov.u32 %fi_n0, {};\nmov.u64 "
      "%fi_out, {};\n",
      strike.thread ? "" : "and.b32 %fi_thread, %fi_thread, 31;\n", strike.thread.value_or(strike.lane),
      strike.thread ? 1 : -1, strike.thread ? -strike.execution : 0, address);
  return rewritten(start, [&](const Line& line) {
    if (!line.site || sites_[*line.site].kind != strike.kind) return line.text;
    // Before the instruction, which may overwrite its own guard.
    std::string text = fmt::format("{1}{0}setp.lt.u32 %fi_hit, %fi_n0, %fi_span;\n{0}add.s32 %fi_n0, %fi_n0, 1;\n",
                                   line.guard, line.guard.empty() ? "" : "mov.pred %fi_hit, 0;\n");
    if (strike.thread) text += fmt::format("@%fi_hit st.global.u32 [%fi_out], {};\n", *line.site);
    return text + line.text + spoil(sites_[*line.site], strike);
  });
}

}  // namespace lockstep
