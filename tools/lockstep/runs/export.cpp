#include "tools/lockstep/job.h"
#include "trainer/inference/saved_model.h"
#include "trainer/launch/pretrained.h"

namespace lockstep {
namespace {

class Export : public Command {
 public:
  Help help() const override {
    return {"export", "Write the weights as a folder that transformers loads", "lockstep export runs/a --out models/a"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", target_, "A run or a checkpoint");
    arguments.required("--out", out_, "The folder to write");
    arguments.optional("--precision", precision_, "TYPE",
                       "fp32, bf16 or fp16 (default: as imported if that loses nothing, else fp32)");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      Config asked;
      if (precision_) set_key(asked, "train.precision", *precision_, "--precision");
      check_folder();
      const SavedModel saved(target_, job.console());
      const Type type = export_model(saved.config, saved.state, out_,
                                     precision_ ? std::optional(asked.train.precision) : std::nullopt);
      job.print(Value::map({{"step", saved.step}, {"folder", out_}, {"precision", name_of(type)}}),
                fmt::format("EXPORTED  step {} to {}, in {}\n", saved.step.value_or(0), out_, name_of(type)));
      return Exit::done;
    });
  }

 private:
  void check_folder() const {
    if (out_.empty() || std::filesystem::is_regular_file(out_)) refuse("--out '{}': expected a folder", out_);
    for (const char* name : {"config.json", "model.safetensors.index.json"}) {
      if (std::filesystem::exists(Path(out_) / name))
        refuse("{}: already holds a model, and export overwrites none; choose another --out", out_);
    }
  }

  std::string target_;
  std::string out_;
  std::optional<std::string> precision_;
};

}  // namespace

std::unique_ptr<Command> export_subcommand() { return std::make_unique<Export>(); }

}  // namespace lockstep
