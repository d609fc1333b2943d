// Names an op as PHASE/PLACE/NAME, such as forward/1/mlp.up. Faults, globs and stored files have it as that text.
#pragma once

#include <string>

namespace lockstep {

class Address {
 public:
  Address(std::string text = {})
      : text_(std::move(text)), place_(text_.find('/') + 1), name_(text_.find('/', place_) + 1) {}
  Address(const char* text) : Address(std::string(text)) {}
  Address(const std::string& phase, const std::string& place, const std::string& name)
      : Address(phase + "/" + place + "/" + name) {}

  std::string phase() const { return text_.substr(0, place_ - 1); }
  std::string place() const { return text_.substr(place_, name_ - place_ - 1); }
  std::string name() const { return text_.substr(name_); }
  bool is_in_a_layer() const { return text_[place_] >= '0' && text_[place_] <= '9'; }
  Address in_phase(const std::string& other) const { return {other, place(), name()}; }
  /// A glob for the same op of every layer.
  std::string in_any_layer() const { return is_in_a_layer() ? Address(phase(), "*", name()).text_ : text_; }

  /// A checksummed product with a 16-bit output makes its FP32 sums at an address apart, and rounds them at its own.
  Address sums() const { return text_ + ".sums"; }
  bool is_sums() const { return text_.ends_with(".sums"); }
  Address product() const { return is_sums() ? text_.substr(0, text_.rfind('.')) : text_; }

  const std::string& text() const { return text_; }
  bool operator==(const Address&) const = default;

 private:
  std::string text_;
  /// Where those parts begin.
  size_t place_, name_;
};

}  // namespace lockstep
