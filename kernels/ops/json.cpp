#include "kernels/ops/json.h"

#include <algorithm>

namespace lockstep {
namespace {

/// These are part of the reproducer format. The lists follow those of kernels/ops/ops.h.
struct Names {
  std::string_view kind;
  std::vector<std::string_view> outputs;
  std::vector<std::string_view> inputs;
};

const std::array<Names, std::variant_size_v<Op::Kind>> kNames = {{
    {"embed", {"out"}, {"tokens", "table", "positions"}},
    {"embed_backward", {"out"}, {"tokens", "gradient", "start"}},
    {"product", {"out"}, {"a", "b", "start", "bias", "residual"}},
    {"norm", {"out", "statistics"}, {"x", "gain", "bias"}},
    {"norm_backward", {"out"}, {"gradient", "x", "statistics", "gain", "residual"}},
    {"column_sum", {"out"}, {"terms", "x", "statistics"}},
    {"map", {"out"}, {"a", "b", "c"}},
    {"dropout", {"out"}, {"x", "residual", "scalars"}},
    {"rope", {"out"}, {"x", "angles"}},
    {"attention", {"out", "saved"}, {"q", "k", "v", "scalars"}},
    {"attention_backward", {"dq", "dk", "dv"}, {"gradient", "q", "k", "v", "attended", "saved", "scalars"}},
    {"cross_entropy", {"gradient", "losses"}, {"logits", "targets", "scalars"}},
    {"accumulate", {"tally", "accumulator"}, {"gradient", "scalars", "accumulator"}},
    {"check_sum", {"tally", "squares"}, {"values"}},
    {"total", {"out"}, {"terms"}},
    {"row_moments", {"out"}, {"x", "weights"}},
    {"adamw", {"weights", "m", "v"}, {"weights", "m", "v", "sum", "scalars"}},
    {"take_digest", {"out"}, {"values"}},
    {"clear", {"out"}, {}},
    {"hold", {"held"}, {"held"}},
    {"paged_attention", {"out"}, {"q", "k", "v", "positions", "sequences", "pages"}},
    {"scatter", {"out"}, {"out", "rows", "values"}},
    {"row_digests", {"out"}, {"values", "positions"}},
}};

/// Calls `visit(name, field)` for each field that is not a tensor.
template <class Kind, class Visit>
void for_each_setting(Kind& op, const Visit& visit) {
  if constexpr (requires { op.shape; }) {
    visit("sequences", op.shape.sequences);
    visit("heads", op.shape.heads);
    visit("key_heads", op.shape.key_heads);
    visit("head_size", op.shape.head_size);
    visit("first_position", op.shape.first_position);
    visit("scale", op.shape.scale);
    for_each_setting(op.shape, visit);
  }
  if constexpr (requires { op.dropout; }) {
    visit("dropout_rate", op.dropout.rate);
    visit("dropout_site", op.dropout.site);
  }
  if constexpr (requires { op.math; }) {
    bool by_library = op.math == Math::tensor_core;
    if (!is_block_math(op.math)) visit("tensor_cores", by_library);
    if (by_library) op.math = Math::tensor_core;
    if constexpr (requires { op.chain; }) {
      if (is_block_math(op.math)) visit("chain", op.chain);
    } else {
      if (is_block_math(op.math)) visit("key_block", op.key_block);
    }
  }
  if constexpr (requires { op.centered; }) visit("centered", op.centered);
  if constexpr (requires { op.epsilon; }) visit("epsilon", op.epsilon);
  if constexpr (requires { op.function; }) visit("function", op.function);
  if constexpr (requires { op.inverse; }) visit("inverse", op.inverse);
  if constexpr (requires { op.first_index; }) visit("first_index", op.first_index);
  if constexpr (requires { op.fraction_bits; }) visit("fraction_bits", op.fraction_bits);
  if constexpr (requires { op.page_size; }) visit("page_size", op.page_size);
  if constexpr (requires { op.decayed; }) visit("decayed", op.decayed);
}

template <class Visit>
void for_each_operand(Op& op, const Visit& visit) {
  const Names& names = kNames.at(op.kind.index());
  std::visit(
      [&](auto& kind) {
        for (size_t i = 0; i < kind.outputs.size(); ++i) visit(names.outputs.at(i), kind.*kind.outputs[i], true);
        for (size_t i = 0; i < kind.inputs.size(); ++i) visit(names.inputs.at(i), kind.*kind.inputs[i], false);
      },
      op.kind);
}

std::vector<std::string> present(Op op, bool outputs) {
  std::vector<std::string> names;
  for_each_operand(op, [&](std::string_view name, const Tensor& tensor, bool is_output) {
    if (tensor && is_output == outputs) names.emplace_back(name);
  });
  return names;
}

/// Hopper and ampere math are part of the kind, so that a Lockstep without them refuses the op and cannot misjudge it.
std::string stored_kind(Math math, std::string_view kind) {
  return is_block_math(math) ? fmt::format("{}/{}", name_of(math), kind) : std::string(kind);
}

/// What the kernels of hopper and ampere math take for granted.
void check_blocks(const Op& op) {
  if (!is_block_math(op.math())) return;
  const Type type = op.inputs().empty() ? Type::fp32 : op.inputs().front().type;
  if (type != Type::bf16 && type != Type::fp16)
    refuse("{} math has no operands of {}", name_of(op.math()), name_of(type));
  const auto check = [](const char* name, int64_t size, int64_t least) {
    if (size < least || size % kLongestBlock != 0) refuse("the op has {} {}", name, size);
  };
  std::visit(
      [&](const auto& kind) {
        if constexpr (requires { kind.chain; }) check("chain", kind.chain, 0);
        if constexpr (requires { kind.shape; }) check("key_block", kind.shape.key_block, kLongestBlock);
      },
      op.kind);
}

template <size_t... Indices>
Op::Kind kind_at(size_t index, std::index_sequence<Indices...>) {
  return std::array{Op::Kind(std::in_place_index<Indices>)...}.at(index);
}

Tensor tensor_from(const Value& value, std::string_view name, const Buffers& buffers) {
  const auto number = [&](const char* key, int64_t least, int64_t most = int64_t{1} << 40) {
    const int64_t found = value[key].integer();
    if (found < least || found > most) refuse("operand {} has {} {}", name, key, found);
    return found;
  };
  Tensor tensor{.buffer = buffers.all()[number("buffer", 0, std::ssize(buffers.all()) - 1)].get(),
                .offset = number("offset", 0),
                .rows = number("rows", 1),
                .columns = number("columns", 1),
                .row_stride = number("row_stride", 0),
                .column_stride = number("column_stride", 0)};
  constexpr std::array kTypes = {Type::fp32, Type::bf16, Type::fp16, Type::fp64, Type::int32, Type::int64};
  const auto* type = std::ranges::find_if(kTypes, [&](Type t) { return name_of(t) == value["type"].text(); });
  if (type == kTypes.end()) refuse("operand {} has type '{}'", name, value["type"].text());
  tensor.type = *type;
  const Int128 last =
      tensor.offset + Int128{tensor.rows - 1} * tensor.row_stride + Int128{tensor.columns - 1} * tensor.column_stride;
  if ((last + 1) * size_of(tensor.type) > tensor.buffer->bytes || Int128{tensor.rows} * tensor.columns > last + 1)
    refuse("operand {} does not fit its buffer", name);
  return tensor;
}

}  // namespace

std::string_view kind_name(const Op& op) { return kNames.at(op.kind.index()).kind; }
std::vector<std::string> input_names(const Op& op) { return present(op, false); }
std::vector<std::string> output_names(const Op& op) { return present(op, true); }

Value to_value(Op op, const Buffers& buffers) {
  Value operands = Value::map();
  for_each_operand(op, [&](std::string_view name, const Tensor& t, bool) {
    if (!t) return;
    const auto buffer = std::ranges::find_if(buffers.all(), [&](const auto& b) { return b.get() == t.buffer; });
    operands.set(std::string(name), Value::map({{"buffer", buffer - buffers.all().begin()},
                                                {"type", name_of(t.type)},
                                                {"offset", t.offset},
                                                {"rows", t.rows},
                                                {"columns", t.columns},
                                                {"row_stride", t.row_stride},
                                                {"column_stride", t.column_stride}}));
  });
  Value settings = Value::map();
  const auto put = [&]<class T>(const char* name, const T& field) {
    if constexpr (std::is_floating_point_v<T>) {
      settings.set(name, static_cast<double>(field));
    } else {
      settings.set(name, static_cast<int64_t>(field));
    }
  };
  std::visit([&](auto& kind) { for_each_setting(kind, put); }, op.kind);
  return Value::map({{"address", op.address.text()},
                     {"kind", stored_kind(op.math(), kind_name(op))},
                     {"settings", settings},
                     {"first_element", op.piece.first},
                     {"logical_elements", op.piece.total},
                     {"buffer_bytes", Value::list_of(buffers.all(), [](const auto& b) { return Value(b->bytes); })},
                     {"operands", operands}});
}

Op op_from(const Value& value, Buffers& buffers) {
  const std::string& stored = value["kind"].text();
  const Math math = stored.starts_with("hopper/")   ? Math::hopper
                    : stored.starts_with("ampere/") ? Math::ampere
                                                    : Math::portable;
  const auto* names =
      std::ranges::find(kNames, stored, [&](const Names& each) { return stored_kind(math, each.kind); });
  if (names == kNames.end()) refuse("this Lockstep has no op of kind '{}'; use a newer one", stored);
  Op op{value["address"].text(),
        kind_at(names - kNames.begin(), std::make_index_sequence<kNames.size()>()),
        {value["first_element"].integer(), value["logical_elements"].integer()}};
  op.set_math(math);
  for (const Value& bytes : value["buffer_bytes"].items()) {
    if (bytes.integer() < 1 || bytes.integer() > int64_t{1} << 44) refuse("a buffer has {} bytes", bytes.integer());
    buffers.add_bytes(bytes.integer());
  }
  for_each_operand(op, [&](std::string_view name, Tensor& tensor, bool) {
    if (const Value& operand = value["operands"][name]; !operand.is_null())
      tensor = tensor_from(operand, name, buffers);
  });
  const auto get = [&]<class T>(const char* name, T& field) {
    if constexpr (std::is_floating_point_v<T>) {
      field = static_cast<T>(value["settings"][name].real());
    } else {
      field = static_cast<T>(value["settings"][name].integer());
    }
  };
  std::visit([&](auto& kind) { for_each_setting(kind, get); }, op.kind);
  if (op.outputs().empty()) refuse("the op has no output");
  check_blocks(op);
  return op;
}

}  // namespace lockstep
