#include "triage/diagnosis/reproducer_file.h"

#include "checkpoint/formats/hdf5.h"
#include "checkpoint/formats/seal.h"
#include "kernels/ops/json.h"

namespace lockstep {
namespace {

void write_group(const Hdf5File& file, const std::string& group, const std::vector<std::string>& names,
                 const std::vector<Tensor>& tensors, const std::vector<Bytes>& values) {
  file.add_group(group);
  for (size_t i = 0; i < values.size(); ++i) {
    const Tensor stored = as_stored(tensors[i]);
    const std::string name = group + "/" + names[i];
    file.write_tensor(name, stored.type, {stored.rows, stored.columns}, values[i]);
    file.set_text(name, "type", std::string(name_of(stored.type)));
    file.set_integer(name, "transposed", tensors[i].column_stride == 1 ? 0 : 1);
  }
}

std::vector<Bytes> read_group(const Hdf5File& file, const std::string& group, const std::vector<std::string>& names,
                              const std::vector<Tensor>& tensors) {
  std::vector<Bytes> values;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const std::string name = group + "/" + names[i];
    const Tensor stored = as_stored(tensors[i]);
    if (file.shape_of(name) != std::vector{stored.rows, stored.columns})
      refuse("{} is not of its operand's shape", name);
    file.read_tensor(name, stored.type, values.emplace_back(stored.size() * size_of(stored.type)));
  }
  return values;
}

void write_unsealed(const Path& path, const Reproducer& r) {
  Buffers buffers;
  const Op op = op_from(parse_json(r.posed.op, "an op"), buffers);
  Hdf5File file = Hdf5File::create(path, kSealBytes);
  file.set_text("/", "kind", "reproducer");
  file.set_integer("/", "format_version", kReproducerFormatVersion);
  file.set_integer("/", "numerics_version", r.numerics_version);
  file.set_text("/", "address", op.address.text());
  file.set_text("/", "op", r.posed.op);
  file.set_integer("/", "step", r.step);
  file.set_integer("/", "synthetic", r.synthetic ? 1 : 0);
  file.set_integer("/", "drill", r.drill ? 1 : 0);
  file.set_text("/", "tensor_core_class", r.tensor_core_class);
  file.set_text("/", "algorithms", r.algorithms);
  file.set_text("/", "suspect", r.suspect);
  file.set_text("/", "control", r.control);
  file.set_text("/", "versions", r.versions);
  write_group(file, "/inputs", input_names(op), op.inputs(), r.posed.inputs);
  write_group(file, "/expected", output_names(op), op.outputs(), r.posed.expected);
  write_group(file, "/observed", output_names(op), op.outputs(), r.observed);
  file.close();
}

Reproducer read_contents(const Hdf5File& file) {
  if (const std::string kind = file.text("/", "kind"); kind != "reproducer")
    refuse("is a {}, not a reproducer; triage --reproducer writes one", kind);
  if (const int64_t version = file.integer("/", "format_version"); version > kReproducerFormatVersion)
    refuse("has format version {}, and this Lockstep reads up to {}; use a newer one", version,
           kReproducerFormatVersion);
  Reproducer r;
  r.numerics_version = file.integer("/", "numerics_version");
  r.posed.op = file.text("/", "op");
  r.step = file.integer("/", "step");
  r.synthetic = file.integer("/", "synthetic") != 0;
  r.drill = file.integer("/", "drill") != 0;
  r.tensor_core_class = file.text("/", "tensor_core_class");
  r.algorithms = file.text("/", "algorithms");
  r.suspect = file.text("/", "suspect");
  r.control = file.text("/", "control");
  r.versions = file.text("/", "versions");
  Buffers buffers;
  const Op op = op_from(parse_json(r.posed.op, "its op"), buffers);
  r.posed.inputs = read_group(file, "/inputs", input_names(op), op.inputs());
  r.posed.expected = read_group(file, "/expected", output_names(op), op.outputs());
  if (!file.children("/observed").empty()) r.observed = read_group(file, "/observed", output_names(op), op.outputs());
  return r;
}

}  // namespace

void write_reproducer(const Path& path, const Reproducer& reproducer) {
  write_sealed(path, [&](const Path& temporary) { write_unsealed(temporary, reproducer); });
}

Reproducer read_reproducer(const Path& path) {
  File::open(path);
  check_seal(path);
  try {
    return read_contents(Hdf5File::open(path));
  } catch (const Error& error) {
    if (error.exit() != Exit::bad_input) throw;
    refuse("{}: {}", path.string(), error.what());
  }
}

}  // namespace lockstep
