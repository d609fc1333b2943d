#include "triage/campaign/campaign.h"

#include "tools/lockstep/job.h"
#include "triage/campaign/instruction/gpu.h"

namespace lockstep {
namespace {

class Campaign : public Command {
 public:
  Help help() const override {
    return {"campaign", "Flip bits on purpose, to measure where a model is vulnerable and what the guards catch",
            "mpirun -np 2 lockstep campaign configs/campaign-inference.yaml tensor.trials=5000 --out studies/a", true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("CONFIG", path_, "A campaign's YAML config");
    arguments.repeated("OVERRIDES", overrides_, "KEY=VALUE", "Keys of it to change");
    arguments.optional("--out", out_, "FOLDER", "For its trials and results (default: runs/ and the config's name)");
    arguments.optional("--trial", trial_, "NAME", "Run only this trial of trials.csv again, and print its record");
    arguments.flag("--worker", is_worker_,
                   "For the campaign's own use: run the trials in GPU instructions that it sends");
  }

  Exit run(Job& job) override {
    job.take_devices();
    campaign::Settings settings;
    job.world().run_checked([&] {
      if (job.is_drill()) refuse("a campaign injects its own faults and needs sound references; unset LOCKSTEP_FAULTS");
      if (out_ && out_->empty()) refuse("--out must name a folder");
      settings = campaign::read_settings(path_, overrides_);
    });
    const Path folder = out_ ? Path(*out_) : "runs" / Path(path_).stem();
    Backend& backend = job.start_backend(job.world());
    if (is_worker_) {
      campaign::serve_gpu_trials(settings, campaign::open_scenarios(settings, folder, job.world(), backend, true),
                                 backend);
      return Exit::done;
    }
    std::vector<std::string> worker = {std::filesystem::read_symlink("/proc/self/exe"), "campaign",
                                       std::filesystem::absolute(path_)};
    worker.insert(worker.end(), overrides_.begin(), overrides_.end());
    worker.insert(worker.end(),
                  {"--out", std::filesystem::absolute(folder), "--device", job.device_word(), "--worker"});
    const campaign::Result result = campaign::run_campaign(settings, folder, trial_, job.world(), backend, worker);
    return job.once([&] {
      job.print(result.json, result.text);
      return Exit::done;
    });
  }

 private:
  std::string path_;
  std::vector<std::string> overrides_;
  std::optional<std::string> out_;
  std::optional<std::string> trial_;
  bool is_worker_ = false;
};

}  // namespace

std::unique_ptr<Command> campaign_subcommand() { return std::make_unique<Campaign>(); }

}  // namespace lockstep
