#include "kernels/cuda/launch/loops.cuh"
#include "kernels/cuda/products/order_probe.h"

namespace lockstep::gpu {

/// A small matrix, repeated without end. Each batch begins one row further down.
struct Repeated {
  explicit Repeated(const View& pattern) : pattern(pattern), rows(pattern.rows), columns(pattern.columns) {}

  LOCKSTEP_DEVICE float operator()(int64_t batch, int64_t row, int64_t column) const {
    return load(pattern, rows.remainder(row + batch), columns.remainder(column));
  }

  View pattern;
  Divisor rows, columns;
};

/// Fills one batch of `view` in the order in which it lies in memory.
void repeat(const Tensor& pattern, int64_t shift, const View& view, const Queue& queue) {
  if (!view) return;
  const Repeated value(view_of(pattern));
  const bool turned = view.column_stride != 1;
  const View stored = turned ? view.transposed() : view;
  for_elements(stored.rows, stored.columns, queue, [=] __device__(int64_t r, int64_t c) {
    store(stored, r, c, turned ? value(shift, c, r) : value(shift, r, c));
  });
}

void count_wrong(const Tensor& answers, int64_t shift, const View& out, const Tensor& count, const Queue& queue) {
  const Repeated answer(view_of(answers));
  const View wrong = view_of(count);
  for_elements(out.rows, out.columns, queue, [=] __device__(int64_t r, int64_t c) {
    if (__float_as_uint(load(out, r, c)) != __float_as_uint(answer(shift, r, c))) atomicOr(&at<int32_t>(wrong), 1);
  });
}

OrderProbe::OrderProbe(const Products& shape, Math math, Backend& backend, const Queue& queue)
    : backend_(backend), queue_(queue), products_(shape) {
  Products& p = products_;
  const bool in_place = p.earlier && p.earlier.address == p.out.address;
  std::vector<std::pair<View*, Buffer*>> operands;
  for (const auto& [view, step] :
       {std::pair{&p.out, p.out_step}, {&p.a, p.a_step}, {&p.b, p.b_step}, {&p.bias, 0}, {&p.earlier, 0}}) {
    if (!*view || (view == &p.earlier && in_place)) continue;
    const int64_t extent = (view->rows - 1) * view->row_stride + (view->columns - 1) * view->column_stride + 1;
    operands.emplace_back(view, buffers_.add_bytes(((p.batches - 1) * step + extent) * size_of(view->type)));
  }
  const OrderPattern pattern(p.a.type, p.a.columns);
  const auto like = [&](const OrderPattern::Values& values) {
    return buffers_.add(Type::fp32, values.rows, values.columns);
  };
  const Tensor a = like(pattern.a), b = like(pattern.b), bias = like(pattern.bias);
  earlier_ = like(pattern.earlier);
  answers_ = like(pattern.earlier);
  wrong_ = buffers_.add(Type::int32, 1, 1);
  buffers_.allocate(backend);
  for (const auto& [view, buffer] : operands) view->address = reinterpret_cast<uintptr_t>(buffer->data);
  if (in_place) p.earlier = p.out;

  backend.write_values(a, pattern.a.values);
  backend.write_values(b, pattern.b.values);
  backend.write_values(bias, pattern.bias.values);
  backend.write_values(earlier_, pattern.earlier.values);
  backend.write_values(answers_, pattern.answers(math, p.out.type, bool(p.earlier), bool(p.bias)));
  for (int64_t batch = 0; batch < p.batches; ++batch) {
    repeat(a, batch, p.a.moved(batch * p.a_step), queue);
    repeat(b, 0, p.b.moved(batch * p.b_step), queue);
  }
  repeat(bias, 0, p.bias, queue);
}

bool OrderProbe::is_passed_by(const std::function<bool()>& multiply) {
  const Products& p = products_;
  const auto out = [&](int64_t batch) { return p.out.moved(batch * p.out_step); };
  // Either way, what an earlier try left must not pass for an answer.
  for (int64_t batch = 0; batch < p.batches; ++batch) repeat(earlier_, batch, out(batch), queue_);
  if (p.earlier.address != p.out.address) repeat(earlier_, 0, p.earlier, queue_);
  if (!multiply()) return false;
  backend_.write_value(wrong_, int32_t{0});
  for (int64_t batch = 0; batch < p.batches; ++batch) count_wrong(answers_, batch, out(batch), wrong_, queue_);
  return backend_.read_values<int32_t>(wrong_)[0] == 0;
}

}  // namespace lockstep::gpu
