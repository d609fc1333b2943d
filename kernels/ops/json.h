// An op as JSON, with names for its kind, operands and settings, so that it can be stored and read by people.
#pragma once

#include "kernels/ops/op_list.h"
#include "kernels/support/value.h"

namespace lockstep {

std::string_view kind_name(const Op& op);
/// Of the operands that are present, in the order of `Op::inputs` and `Op::outputs`.
std::vector<std::string> input_names(const Op& op);
std::vector<std::string> output_names(const Op& op);

/// Every operand must lie in one of `buffers`.
Value to_value(Op op, const Buffers& buffers);
/// Adds the op's buffers to `buffers`, which must be empty. Refuses an operand that does not fit its buffer.
Op op_from(const Value& value, Buffers& buffers);

}  // namespace lockstep
