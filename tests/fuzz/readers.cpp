#include "tests/fuzz/readers.h"

#include <fstream>
#include <sstream>

#include "checkpoint/formats/hdf5.h"
#include "checkpoint/formats/seal.h"
#include "checkpoint/run/device_history.h"
#include "checkpoint/state/safetensors.h"
#include "kernels/cpu/cpu.h"
#include "kernels/faults/fault.h"
#include "kernels/ops/json.h"
#include "model/hub/config.h"
#include "trainer/data/corpus.h"
#include "trainer/inference/choices.h"
#include "trainer/schedule/step_ops.h"
#include "triage/diagnosis/reproducer_file.h"
#include "triage/fleet/links/trial.h"
#include "triage/fleet/logs/kernel_log.h"
#include "triage/run/diff.h"
#include "triage/run/inspect.h"

namespace lockstep::fuzz {
namespace {

using Seeds = std::vector<std::string>;
const Path kSource = LOCKSTEP_SOURCE_DIR;
const Path kFixtures = kSource / "tests/fixtures/v1";

std::string content_of(const Path& path) { return read_input(path, 1 << 24); }
std::string as_text(const Bytes& bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

Path put(const Path& path, const std::string& content) {
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

std::vector<std::string> split(const std::string& text, std::string_view separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0, end = 0; end != std::string::npos; start = end + separator.size()) {
    end = text.find(separator, start);
    pieces.push_back(text.substr(start, end - start));
  }
  return pieces;
}

const Config& drill_config() {
  static const Config config = [] {
    Config read = read_config(kSource / "configs/drill.yaml", {});
    complete(read);
    return read;
  }();
  return config;
}

void read_a_config(const std::string& input, const Path& folder) {
  Config config = read_config(put(folder / "c.yaml", input), {});
  complete(config);
  const std::string setup = to_setup(config);
  require(to_setup(from_setup(setup, config.source)) == setup, "a config is stored exactly");
  require(Layout(config.model).size() > 0, "a model has parameters");
}

void read_faults(const std::string& input, const Path& folder) {
  static const StepOps ops(drill_config());
  static const std::vector<Op> all = ops.all();
  const Path path = put(folder / "f.yaml", input);
  check_faults_apply(parse_faults(read_yaml_file(path), path), all);
}

void read_run(const Path& folder) {
  const Inspection inspection = inspect(folder);
  describe(inspection);
  if (!inspection.problems.empty()) fail(Exit::damaged, "{}", inspection.problems.front());
  describe(diff_runs(RunFolder(folder), RunFolder(kFixtures / "healed")));
}

// A changed byte only ever meets the ledger's hashes, so this form has each frame's kind and payload, and gets new
// ones.
constexpr std::string_view kBetweenFrames = "<frame>";

Seeds frames_of_a_ledger() {
  std::vector<std::string> frames;
  scan_frames(File::open(kFixtures / "healed/ledger"),
              [&](const Frame& frame) { frames.push_back(static_cast<char>(frame.kind) + as_text(frame.payload)); });
  return {join(frames, kBetweenFrames), join({frames.begin(), frames.begin() + 4}, kBetweenFrames)};
}

void read_frames(const std::string& input, const Path& folder) {
  const File file = File::create(folder / "ledger");
  FramePosition end = write_signature(file);
  for (const std::string& frame : split(input, kBetweenFrames)) {
    if (frame.empty()) continue;
    const auto payload = std::as_bytes(std::span(frame)).subspan(1);
    end = append_frame(file, end, static_cast<FrameKind>(frame[0]), {payload.begin(), payload.end()});
  }
  read_run(folder);
}

// Likewise for a checkpoint's seal: lines of OBJECT, ATTRIBUTE and VALUE, where a shape stands for a tensor.
Seeds attributes_of_a_checkpoint() {
  const Path path = kFixtures / "healed/checkpoints/step-00000000.h5";
  const CheckpointHeader header = verify_checkpoint(path).header;
  const StateScalars scalars;
  const std::vector<float> values(6);
  Digest total = 0;
  std::string tensors;
  for (int64_t part = 0; const char* group : {"/weights", "/adam/m", "/adam/v"}) {
    const Digest digest = digest_on_host(values, 6 * part++);
    tensors += fmt::format("\n{0}/a\tshape\t2 3\n{0}/a\toffset\t0\n{0}/a\tdigest\t'{1}", group, hex(digest));
    total += digest;
  }
  return {fmt::format(
      "/\tkind\t'checkpoint\n/\tformat_version\t1\n/\tnumerics_version\t1\n/\tstep\t0\n/\tstate\t'{}\n/\tchain\t'0\n"
      "/\treplay_class\t'portable\n/\treplica\t'a\n/\tdrill\t0\n/\tsetup\t'{}\n/\trecipe\t'\n/\tlineage\t'[]\n"
      "/\tupdates\t0\n/\tloss_scale\t1\n/\tcalm_updates\t0\n/\tparts\t0\n/\tparts_folder\t'a.parts{}",
      hex(state_digest(total, scalars)), header.setup, tensors)};
}

void write_attribute(const Hdf5File& file, const std::string& object, const std::string& name,
                     const std::string& value) {
  if (name == "link") return file.add_link(object, value);
  if (value.starts_with('\'')) return file.set_text(object, name.c_str(), value.substr(1));
  if (name != "shape") return file.set_integer(object, name.c_str(), std::strtoll(value.c_str(), nullptr, 10));
  std::vector<int64_t> shape;
  std::istringstream words(value);
  for (int64_t extent = 0; shape.size() < 3 && words >> extent;) shape.push_back(extent & 15);
  file.write_floats(object, shape, std::vector<float>(1 << 12));
}

void read_attributes(const std::string& input, const Path& folder) {
  const Path path = folder / "c.h5";
  try {
    Hdf5File file = Hdf5File::create(path, kSealBytes);
    for (const char* group : {"/weights", "/adam", "/adam/m", "/adam/v"}) file.add_group(group);
    for (const std::string& line : split(input, "\n")) {
      // Writing through a link would leave the folder.
      if (const auto words = split(line, "\t"); words.size() == 3 && file.links().empty())
        write_attribute(file, words[0], words[1], words[2]);
    }
  } catch (const Error& error) {
    refuse("{}", error.what());
  }
  seal(path);
  const Inspection inspection = inspect(path);
  describe(inspection);
  if (!inspection.problems.empty()) fail(Exit::damaged, "{}", inspection.problems.front());
  read_checkpoint(path);
}

void read_tokens(const Path& path) {
  Config config;
  config.model.vocab = 60000;
  const Corpus corpus({path}, config, 0);
  std::vector<int32_t> tokens(corpus.size());
  corpus.read(0, tokens);
}

std::string llmc_file(int32_t magic, int32_t version, int token_bytes) {
  std::string file = as_text(pack(magic, version, int32_t{8}));
  file.resize(1024 + 8 * token_bytes);
  return file;
}

Seeds megatron_index() {
  return {std::string("MMIDIDX\0\0", 9) + as_text(pack(uint64_t{1}, uint8_t{8}, int64_t{2}, int64_t{1}, int32_t{3},
                                                       int32_t{5}, int64_t{0}, int64_t{6}, int64_t{0}))};
}

// The header's length is put right, or few changes would get past it.
void read_safetensors(const std::string& input, const Path& folder) {
  const bool is_raw = !input.starts_with('{');
  put(folder / "model.safetensors",
      is_raw ? input : as_text(pack(uint64_t{input.size()})) + input + std::string(32, '\0'));
  for (const auto& [name, tensor] : list_safetensors(folder)) {
    if (type_of_dtype(tensor.dtype)) read_safetensor(tensor);
  }
}

Seeds safetensors_headers() {
  const std::string header =
      R"({"__metadata__":{"format":"pt"},"a":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]},)"
      R"("b":{"dtype":"BF16","shape":[4],"data_offsets":[24,32]}})";
  return {header, as_text(pack(uint64_t{header.size()})) + header + std::string(32, '\0')};
}

Seeds hub_configs() {
  Seeds seeds;
  for (const char* family : {"gpt2", "llama", "qwen3"}) {
    Config config = read_config(kSource / "configs/drill.yaml", {std::string("model.family=") + family});
    complete(config);
    seeds.push_back(to_json(write_hub_config(config.model, {})));
  }
  return seeds;
}

Seeds log_lines() {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a seed has several lines.
  return {
      "Dec  5 10:00:00 node7 kernel: [ 12.5] NVRM: GPU at PCI:0000:9B:00: GPU-5c1e0000-0000-0000-0000-000000000000\n"
      "2026-01-02T03:04:05+0000 node7 kernel: NVRM: Xid (PCI:0000:9b:00): 79, pid=12, name=python, off the bus.\n",
      "[Mon Dec  5 10:00:00 2026] mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 5: be00000000800400\n"
      "[ 1.0] traps: a[1] general protection fault ip:7f sp:7f error:0 in libc.so.6[7f+1000]\n",
      "<6>[ 2.0] a b[77]: segfault at 0 ip 00007f10 sp 00007ffd error 4 in libc.so.6[7f00+1000] likely on CPU 3 (core "
      "1, socket 0)\n",
      "--------\nn[1-2] (2)\n--------\n4,1,5,-;EDAC MC0: 3 CE memory read error on DIMM (x)\nn3: kern  :err   : [Dec25 "
      "10:00] a\n"
      "<4>1 2026-03-03T11:02:17Z n7 kernel - - [a b] {2}[Hardware Error]:  Error 0, type: fatal\n{\n\"msg\": "
      "\"a\"\n}\n",
      R"({"_TRANSPORT":"kernel","_HOSTNAME":"n1","MESSAGE":"NVRM: Xid (PCI:0000:1a:00): 13, name=x"})"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
}

void read_log(const std::string& input, const Path&) {
  fleet::LogReader reader(
      {"host"}, [](const fleet::PlacedEvent&) {}, [](const fleet::Sighting&) {});
  reader.read("\n" + input);
  reader.finish();
}

void read_an_op(const std::string& input, const Path& folder) {
  Buffers buffers;
  try {
    op_from(parse_json(input, "its op"), buffers);
  } catch (const Error& error) {
    fail(error.exit(), "{}: {}", folder.string(), error.what());
  }
}

std::function<Seeds()> files(std::vector<Path> paths) {
  return [paths = std::move(paths)] {
    Seeds seeds;
    for (const Path& path : paths) seeds.push_back(content_of(path));
    return seeds;
  };
}

}  // namespace

const std::vector<Reader>& readers() {
  static const std::vector<Reader> all = {
      {"config",
       files({kSource / "configs/drill.yaml", kSource / "configs/qwen3.yaml", kSource / "configs/llama.yaml"}),
       read_a_config},
      {"faults",
       [] {
         return Seeds{
             "- &a {device: cpu2, op: forward/1/mlp.up, effect: flip, bit: [3, 22], element: 17, length: 2, stride: "
             "8}\n"
             "- {<<: *a, range: [0.5, 2.0], steps: '37:50', probability: 0.5, count: 1, seed: 5}\n"
             "- {device: n1/gpu0, op: reduce/all/receive, effect: stuck1, peer: cpu5}\n"};
       },
       read_faults},
      {"ledger", files({kFixtures / "healed/ledger"}),
       [](const std::string& input, const Path& folder) { read_run(put(folder / "ledger", input).parent_path()); }},
      {"ledger_records", frames_of_a_ledger, read_frames},
      {"checkpoint", attributes_of_a_checkpoint, read_attributes},
      {"reproducer_op", [] { return Seeds{read_reproducer(kFixtures / "reproducer.h5").posed.op}; }, read_an_op},
      {"llmc",
       [] {
         return Seeds{llmc_file(20240520, 1, 2), llmc_file(20240801, 7, 4)};
       },
       [](const std::string& input, const Path& folder) { read_tokens(put(folder / "t.bin", input)); }},
      {"megatron", megatron_index,
       [](const std::string& input, const Path& folder) {
         put(folder / "t.idx", input);
         read_tokens(put(folder / "t.bin", std::string(16, '\1')));
       }},
      {"npy",
       [] {
         const std::string header = "{'descr': '<u2', 'fortran_order': False, 'shape': (2, 4), }\n";
         return Seeds{std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
                      std::string(16, '\1')};
       },
       [](const std::string& input, const Path& folder) { read_tokens(put(folder / "t.npy", input)); }},
      {"safetensors", safetensors_headers, read_safetensors},
      {"hub_config", hub_configs,
       [](const std::string& input, const Path& folder) {
         read_hub_config(parse_json(input, folder.string()), folder, false);
       }},
      {"choices", [] { return Seeds{R"({"context": [1, 2], "endings": [[3], [4, 5]], "label": 1})"}; },
       [](const std::string& input, const Path& folder) {
         read_choices(put(folder / "c.jsonl", input), drill_config().model);
       }},
      {"log", log_lines, read_log},
      {"devices", files({kFixtures / "healed/devices.jsonl"}),
       [](const std::string& input, const Path& folder) {
         Fleet(put(folder / "devices.jsonl", input).parent_path()).history();
       }},
      {"link_trials",
       [] {
         return Seeds{R"({"kind":"pair","devices":["a/gpu0","b/gpu1"],"bytes":8,"seconds":0.5,"wrong":["a/gpu0"]})"
                      "\n"};
       },
       [](const std::string& input, const Path& folder) { fleet::read_link_trials(put(folder / "t.jsonl", input)); }},
  };
  return all;
}

std::optional<std::string> try_reader(const Reader& reader, const std::string& input, const Path& folder) {
  try {
    reader.read(input, folder);
    return std::nullopt;
  } catch (const Error& error) {
    const bool blames_input =
        error.exit() == Exit::bad_input || error.exit() == Exit::damaged || error.exit() == Exit::inconclusive;
    const bool names_file = std::string_view(error.what()).find(folder.string()) != std::string::npos;
    if (blames_input && names_file) return std::nullopt;
    return fmt::format("exit {}: {}", static_cast<int>(error.exit()), error.what());
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace lockstep::fuzz
