#include "model/transformer.h"

#include <algorithm>
#include <cmath>

#include "model/builder.h"

namespace lockstep {
namespace {

/// Logits held at once, unless that is too few tokens to keep a product busy.
constexpr int64_t kHeadChunkElements = int64_t{1} << 24;
constexpr int64_t kLeastHeadChunk = 192;
/// A GPU needs more to fill its multiprocessors, and far more to fill its tensor cores.
constexpr int64_t kGpuHeadChunkElements = int64_t{1} << 26;
constexpr int64_t kTensorCoreHeadChunkElements = int64_t{1} << 30;
/// Rows of logits begin at multiples of this many elements, so that a GPU reads and writes them in vectors.
constexpr int64_t kLogitsAlignment = 64;

// Dropout sites: one for the embedding, then three a layer.
constexpr int64_t kEmbeddingSite = 0;
constexpr int64_t probabilities_site(int64_t layer) { return 3 * layer + 1; }
constexpr int64_t attention_site(int64_t layer) { return 3 * layer + 2; }
constexpr int64_t mlp_site(int64_t layer) { return 3 * layer + 3; }

/// What a layer's backward pass needs.
struct Layer {
  int64_t number = 0;
  Normed attention_norm{}, q_norm{}, k_norm{}, mlp_norm{};
  Attention attention{};
  Tensor up{}, activated{};
};

class Transformer {
 public:
  Transformer(const Architecture& model, const ModelInputs& inputs, GradientSink sink = {})
      : model_(model),
        inputs_(inputs),
        build_(model, inputs, std::move(sink)),
        length_(inputs.tokens.rows / inputs.sequences) {}

  OpList train(const Tensor& loss_sum) {
    const Normed normed = trunk();
    const Tensor losses = build_.temporary(Type::fp32, inputs_.tokens.rows, 1);
    const Tensor normed_gradient = build_.activation(model_.width);
    Tensor head_gradient;
    for_chunks([&](int64_t first, int64_t count) {
      const Tensor logits_gradient = head(normed.out, losses, first, count, true);
      head_gradient = head_backward(normed.out, logits_gradient, normed_gradient, head_gradient, first);
    });
    build_.forward("loss.sum", ColumnSum{.out = loss_sum, .terms = losses});
    if (!model_.tied) build_.deliver("logits.weight", head_gradient);

    Tensor gradient = build_.norm_backward("norm", normed, normed_gradient, {});
    for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
      build_.enter(std::to_string(layer->number));
      gradient = attention_backward(*layer, mlp_backward(*layer, gradient));
    }
    embed_backward(gradient, model_.tied ? head_gradient : Tensor());
    return build_.finish();
  }

  OpList score(const Tensor& losses) {
    const Normed normed = trunk();
    for_chunks([&](int64_t first, int64_t count) { head(normed.out, losses, first, count, false); });
    return build_.finish();
  }

  OpList decode(const Decoding& decoding, const Tensor& logits) {
    decoding_ = &decoding;
    const Tensor last = picked("outputs", trunk().out, decoding.outputs);
    build_.forward("logits", Product{.out = logits, .a = last, .b = head_weight().transposed()});
    return build_.finish();
  }

 private:
  /// Everything up to and including the last norm.
  Normed trunk() {
    Tensor x = embed();
    for (int64_t number = 0; number < model_.layers; ++number) {
      build_.enter(std::to_string(number));
      Layer& layer = layers_.emplace_back(Layer{number});
      x = mlp(layer, attention(layer, x));
    }
    build_.enter("head");
    return build_.norm("norm", x);
  }

  Tensor picked(const std::string& name, const Tensor& table, const Tensor& rows) {
    const Tensor out = build_.temporary(table.type, rows.rows, table.columns);
    build_.move(name, Embed{.out = out, .tokens = rows, .table = table});
    return out;
  }

  Tensor embed() {
    build_.enter("embed");
    const Tensor table = model_.rotates() ? inputs_.angles : build_.weight("positions");
    by_position_ =
        decoding_ != nullptr ? picked("positions", table, decoding_->positions) : table.row_range(0, length_);
    Embed op{.out = build_.activation(model_.width), .tokens = inputs_.tokens, .table = build_.weight("tokens")};
    if (!model_.rotates()) op.positions = by_position_;
    build_.forward("tokens", op);
    return build_.dropout("tokens", kEmbeddingSite, op.out);
  }

  /// `head_gradient` is the FP32 gradient of a tied head.
  void embed_backward(const Tensor& output_gradient, const Tensor& head_gradient) {
    build_.enter("embed");
    const Tensor gradient = build_.dropout_backward("tokens", kEmbeddingSite, output_gradient);
    if (!model_.rotates()) {
      const Tensor positions = build_.gradient_of(build_.weight("positions"));
      const int64_t used = length_ * model_.width;
      build_.backward("positions",
                      ColumnSum{.out = positions.row_range(0, length_).reshaped(1, used),
                                .terms = gradient.reshaped(inputs_.sequences, used)},
                      {0, positions.size()});
      if (length_ < positions.rows) {
        build_.backward("positions", Clear{positions.row_range(length_, positions.rows - length_)},
                        {used, positions.size()});
      }
      build_.deliver("positions", positions);
    }
    const bool in_place = head_gradient && build_.precision() == Type::fp32;
    const Tensor table = in_place ? head_gradient : build_.gradient_of(build_.weight("tokens"));
    const auto padding_row = [&](const Tensor& all) { return all.row_range(model_.padding_token, 1); };
    const bool pads = model_.padding_token >= 0;
    const Tensor from_head = pads && head_gradient ? build_.temporary(Type::fp32, 1, model_.width) : Tensor();
    if (from_head) build_.backward("padding.keep", Map{from_head, padding_row(head_gradient)});
    build_.backward(
        "tokens", EmbedBackward{.out = table, .tokens = inputs_.tokens, .gradient = gradient, .start = head_gradient});
    if (pads)
      build_.backward("padding", from_head ? Op::Kind(Map{padding_row(table), from_head}) : Clear{padding_row(table)});
    build_.deliver("tokens", table);
  }

  // Views of a tensor whose columns are the queries, then the keys, then perhaps the values.
  Tensor queries(const Tensor& t) const { return t.column_range(0, model_.query_width()); }
  Tensor keys(const Tensor& t) const { return t.column_range(model_.query_width(), model_.key_width()); }
  Tensor values(const Tensor& t) const { return t.column_range(turned_width(), model_.key_width()); }
  Tensor queries_and_keys(const Tensor& t) const { return t.column_range(0, turned_width()); }
  int64_t turned_width() const { return model_.query_width() + model_.key_width(); }

  Tensor attention(Layer& layer, const Tensor& x) {
    layer.attention_norm = build_.norm("attention.norm", x);
    const Tensor qkv = build_.linear("attention.qkv", layer.attention_norm.out);
    Tensor qk = queries_and_keys(qkv);
    if (model_.norms_heads()) {
      qk = build_.activation(turned_width());
      layer.q_norm = build_.norm("attention.q_norm", queries(qkv), queries(qk));
      layer.k_norm = build_.norm("attention.k_norm", keys(qkv), keys(qk));
    }
    if (model_.rotates()) {
      const Tensor unturned = std::exchange(qk, build_.activation(turned_width()));
      build_.forward("attention.rope", Rope{.out = qk, .x = unturned, .angles = by_position_});
    }
    layer.attention = {.out = build_.activation(model_.query_width()),
                       .saved = build_.temporary(Type::fp32, x.rows, 2 * model_.heads),
                       .q = queries(qk),
                       .k = keys(qk),
                       .v = values(qkv),
                       .scalars = inputs_.scalars,
                       .shape = {.sequences = inputs_.sequences,
                                 .heads = model_.heads,
                                 .key_heads = model_.key_heads,
                                 .head_size = model_.head_size,
                                 .scale = static_cast<float>(1 / std::sqrt(static_cast<double>(model_.head_size))),
                                 .dropout = build_.dropout_site(probabilities_site(layer.number)),
                                 .math = inputs_.arithmetic.math,
                                 .key_block = inputs_.arithmetic.key_block}};
    build_.forward("attention", decoding_ != nullptr ? Op::Kind(paged(layer)) : layer.attention);
    return build_.rejoin("attention.out", attention_site(layer.number), layer.attention.out, x);
  }

  Tensor attention_backward(const Layer& layer, const Tensor& gradient) {
    const Attention& forward = layer.attention;
    const Tensor attended =
        build_.rejoin_backward("attention.out", attention_site(layer.number), forward.out, gradient);
    const Tensor qkv = build_.activation(turned_width() + model_.key_width());
    const Tensor unturned = model_.norms_heads() ? build_.activation(turned_width()) : queries_and_keys(qkv);
    const Tensor turned = model_.rotates() ? build_.activation(turned_width()) : unturned;
    build_.backward("attention", AttentionBackward{.dq = queries(turned),
                                                   .dk = keys(turned),
                                                   .dv = values(qkv),
                                                   .gradient = attended,
                                                   .q = forward.q,
                                                   .k = forward.k,
                                                   .v = forward.v,
                                                   .attended = forward.out,
                                                   .saved = forward.saved,
                                                   .scalars = forward.scalars,
                                                   .shape = forward.shape});
    if (model_.rotates()) {
      build_.backward("attention.rope", Rope{.out = unturned, .x = turned, .angles = by_position_, .inverse = true});
    }
    if (model_.norms_heads()) {
      build_.norm_backward("attention.q_norm", layer.q_norm, queries(unturned), {}, queries(qkv));
      build_.norm_backward("attention.k_norm", layer.k_norm, keys(unturned), {}, keys(qkv));
    }
    const Tensor normed = build_.linear_backward("attention.qkv", layer.attention_norm.out, qkv);
    return build_.norm_backward("attention.norm", layer.attention_norm, normed, gradient);
  }

  /// Stores the layer's fresh keys and values, and gives its attention over the cache.
  PagedAttention paged(const Layer& layer) {
    const auto stored = [&](const char* name, int64_t half, const Tensor& fresh) {
      const Tensor all = decoding_->cache.column_range((2 * layer.number + half) * fresh.columns, fresh.columns);
      build_.move(name, Scatter{all, decoding_->slots, fresh});
      return all;
    };
    const Attention& plain = layer.attention;
    return {plain.out,
            plain.q,
            stored("keys", 0, plain.k),
            stored("values", 1, plain.v),
            decoding_->positions,
            decoding_->sequences,
            decoding_->pages,
            plain.shape,
            decoding_->page_size};
  }

  // The halves of a gated MLP's projection.
  Tensor gate(const Tensor& t) const { return t.column_range(0, model_.hidden); }
  Tensor gated(const Tensor& t) const { return t.column_range(model_.hidden, model_.hidden); }

  Tensor mlp(Layer& layer, const Tensor& x) {
    layer.mlp_norm = build_.norm("mlp.norm", x);
    layer.up = build_.linear("mlp.up", layer.mlp_norm.out);
    layer.activated = build_.activation(model_.hidden);
    build_.forward(
        "mlp.activation",
        model_.gates_mlp()
            ? Map{.out = layer.activated, .a = gate(layer.up), .b = gated(layer.up), .function = Function::swiglu}
            : Map{.out = layer.activated, .a = layer.up, .function = Function::gelu});
    return build_.rejoin("mlp.down", mlp_site(layer.number), layer.activated, x);
  }

  Tensor mlp_backward(const Layer& layer, const Tensor& gradient) {
    const Tensor activated = build_.rejoin_backward("mlp.down", mlp_site(layer.number), layer.activated, gradient);
    const Tensor up = build_.activation(layer.up.columns);
    if (model_.gates_mlp()) {
      build_.backward("mlp.gate", Map{gate(up), gate(layer.up), gated(layer.up), activated, Function::swiglu_backward});
      build_.backward("mlp.activation",
                      Map{.out = gated(up), .a = gate(layer.up), .b = activated, .function = Function::swiglu});
    } else {
      build_.backward("mlp.activation",
                      Map{.out = up, .a = layer.up, .b = activated, .function = Function::gelu_backward});
    }
    const Tensor normed = build_.linear_backward("mlp.up", layer.mlp_norm.out, up);
    return build_.norm_backward("mlp.norm", layer.mlp_norm, normed, gradient);
  }

  Tensor head_weight() const {
    return model_.tied ? build_.weight("embed", "tokens") : build_.weight("head", "logits.weight");
  }

  /// Runs in tensor-core math store an algorithm for each shape and stride, so there those never change.
  bool is_shaped_for_gpu() const { return inputs_.on_gpu && inputs_.arithmetic.math != Math::tensor_core; }

  /// In hopper and ampere math a chunk is whole chains of the weight's gradient, and so changes no bit of it.
  int64_t head_chunk() const {
    const bool in_blocks = is_block_math(inputs_.arithmetic.math);
    const int64_t unit = in_blocks ? inputs_.arithmetic.chain_tokens : 1;
    const int64_t elements = !is_shaped_for_gpu() ? kHeadChunkElements
                             : in_blocks          ? kTensorCoreHeadChunkElements
                                                  : kGpuHeadChunkElements;
    const int64_t most =
        inputs_.head_chunk > 0 ? inputs_.head_chunk : std::max(kLeastHeadChunk, elements / model_.vocab / unit * unit);
    const int64_t units = divide_up(inputs_.tokens.rows, unit);
    return unit * divide_up(units, divide_up(units, divide_up(most, unit)));
  }

  template <class Body>
  void for_chunks(const Body& body) const {
    const int64_t tokens = inputs_.tokens.rows;
    const int64_t chunk = head_chunk();
    for (int64_t first = 0; first < tokens; first += chunk) body(first, std::min(chunk, tokens - first));
  }

  Piece piece(int64_t first_token, int64_t width) const { return {first_token * width, inputs_.tokens.rows * width}; }

  /// The losses of `count` tokens. Returns their logits, which `with_gradient` overwrites with their gradient.
  Tensor head(const Tensor& normed, const Tensor& losses, int64_t first, int64_t count, bool with_gradient) {
    const int64_t stride = is_shaped_for_gpu() ? round_up(model_.vocab, kLogitsAlignment) : model_.vocab;
    const Tensor logits = build_.temporary(build_.precision(), count, stride).column_range(0, model_.vocab);
    build_.forward("logits",
                   Product{.out = logits, .a = normed.row_range(first, count), .b = head_weight().transposed()},
                   piece(first, model_.vocab));
    build_.forward("loss",
                   CrossEntropy{.gradient = with_gradient ? logits : Tensor(),
                                .losses = losses.row_range(first, count),
                                .logits = logits,
                                .targets = inputs_.targets.row_range(first, count),
                                .scalars = inputs_.scalars},
                   piece(first, with_gradient ? model_.vocab : 1));
    return logits;
  }

  /// Returns the weight's gradient so far, carried on from `running`. It stays FP32 until its last contribution.
  Tensor head_backward(const Tensor& normed, const Tensor& logits_gradient, const Tensor& normed_gradient,
                       const Tensor& running, int64_t first) {
    const int64_t count = logits_gradient.rows;
    build_.backward("logits",
                    Product{.out = normed_gradient.row_range(first, count), .a = logits_gradient, .b = head_weight()},
                    piece(first, model_.width));
    const Type type = !model_.tied && first + count == normed.rows ? build_.precision() : Type::fp32;
    const Tensor out = running && type == Type::fp32 ? running : build_.temporary(type, model_.vocab, model_.width);
    build_.backward("logits.weight", Product{.out = out,
                                             .a = logits_gradient.transposed(),
                                             .b = normed.row_range(first, count),
                                             .start = running,
                                             .chain = inputs_.arithmetic.chain_tokens});
    return out;
  }

  const Architecture& model_;
  const ModelInputs& inputs_;
  Builder build_;
  int64_t length_;
  std::vector<Layer> layers_;
  const Decoding* decoding_ = nullptr;
  /// The learnt embeddings or the angles of the tokens' positions.
  Tensor by_position_;
};

}  // namespace

OpList training_ops(const Architecture& model, const ModelInputs& inputs, const Tensor& loss_sum,
                    const GradientSink& sink) {
  return Transformer(model, inputs, sink).train(loss_sum);
}

OpList scoring_ops(const Architecture& model, const ModelInputs& inputs, const Tensor& losses) {
  return Transformer(model, inputs).score(losses);
}

OpList decoding_ops(const Architecture& model, const ModelInputs& inputs, const Decoding& decoding,
                    const Tensor& logits) {
  return Transformer(model, inputs).decode(decoding, logits);
}

}  // namespace lockstep
