#include "tools/lockstep/job.h"
#include "trainer/config/keys.h"

namespace lockstep {
namespace {

constexpr std::string_view kManualEnd = R"(.SH ENVIRONMENT
.TP
.B LOCKSTEP_FLEET
A folder for the device history and quarantine list that jobs share.
.TP
.B LOCKSTEP_FAULTS
A YAML list of faults to inject, for drills.
.TP
.B LOCKSTEP_ROLL_CALL
With \fBoff\fR, only one thread uses MPI, and a rank that hangs is not named.
.TP
.B NO_COLOR
Takes the colour out of the progress bar.
.SH EXIT STATUS
.TS
r l.
0	Done, or clean
1	Failed: I/O, memory, a library, or a rank that stopped answering
2	Bad command line, config or input file
10	A device or link is at fault
11	The anomaly comes from model, data or software
12	Inconclusive or incomparable; for diff, the runs differ
13	A checkpoint or the ledger fails its hashes
75	Stopped early with a checkpoint; launch again to go on
.TE
.SH FILES
Under the prefix that Lockstep is installed in, \fIshare/doc/lockstep\fR has the manual, and \fIshare/lockstep\fR
example configs, their JSON Schema and a Slurm script. \fBlockstep\-demo\fR shows the main job in a few seconds.
.SH SEE ALSO
.BR mpirun (1),
.BR h5dump (1)
)";

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string{c};
  return escaped;
}

std::string manual_section(const Usage& usage) {
  std::string synopsis = "lockstep " + usage.help.name;
  std::string entries;
  for (const Usage::Argument& argument : usage.arguments) {
    const std::string& name =
        argument.is_option() || argument.placeholder.empty() ? argument.name : argument.placeholder;
    if (!argument.is_option()) synopsis += argument.is_required ? " " + name : " [" + name + "]";
    entries += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(name),
                           roff(argument.is_option() ? argument.placeholder : ""), roff(argument.help));
  }
  return fmt::format(".SS {}\n{}.\n{}.PP\n.EX\n{}\n.EE\n", roff(synopsis), roff(usage.help.summary), entries,
                     roff(usage.help.example));
}

std::string manual_page() {
  std::string page = fmt::format(
      "'\\\" t\n.TH LOCKSTEP 1 \"\" \"Lockstep {}\"\n.SH NAME\n"
      "lockstep \\- train transformers, and find the device that silently miscomputes\n.SH SYNOPSIS\n"
      "[\\fBmpirun\\fR ...] \\fBlockstep\\fR \\fICOMMAND\\fR [\\fIARGUMENTS\\fR]\n.br\n\\fBlockstep \\-\\-version\\fR\n"
      ".SH DESCRIPTION\n{}\nEach command runs alone, under mpirun or under srun. Progress goes to stderr, and the "
      "result to "
      "stdout.\n.SH COMMANDS\n",
      version(), kSummary);
  for (const Usage& usage : usage_of(all_commands())) page += manual_section(usage);
  return page.append(kManualEnd);
}

/// bash splits a word at "=", so a value's previous word is "=". Where nothing fits, it completes file names.
constexpr std::string_view kCompletion = R"(# Completion for lockstep, which `lockstep generate completion` writes.
_lockstep() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} options='' words=''
  case ${{COMP_WORDS[1]}} in
{options}  esac
  if ((COMP_CWORD == 1)); then
    words='{commands} --help --version'
  elif [[ $word == -* ]]; then
    words="$options --help"
  else
    case $COMP_CWORD,${{COMP_WORDS[1]}},$previous in
      *,--device) words='cpu cuda' ;;
      2,quarantine,*) words='list add lift' ;;
      2,generate,*) words='man completion schema' ;;
      *,--out | *,--from | *,=) ;;
      *,train,*) [[ ${{COMP_WORDS[*]:2:COMP_CWORD-2}} == *.y*ml* ]] && words='{keys}' ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ ${{COMPREPLY[0]-}} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}}
complete -o default -F _lockstep lockstep
)";

std::string completion(const std::vector<Key>& keys) {
  std::vector<std::string> commands;
  std::string options;
  for (const Usage& usage : usage_of(all_commands())) {
    std::vector<std::string> names;
    for (const Usage::Argument& argument : usage.arguments) {
      if (argument.is_option()) names.push_back(argument.name);
    }
    options += fmt::format("    {}) options='{}' ;;\n", commands.emplace_back(usage.help.name), join(names, " "));
  }
  std::string settings;
  for (const Key& key : keys) settings += key.name + "= ";
  return fmt::format(fmt::runtime(kCompletion), fmt::arg("options", options), fmt::arg("commands", join(commands, " ")),
                     fmt::arg("keys", settings));
}

class Generate : public Command {
 public:
  Help help() const override {
    return {"generate", "Print the manual page, the bash completion, or the JSON Schema of a config",
            "lockstep generate schema --out config.schema.json"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("WHAT", what_, "man, completion or schema");
    arguments.optional("--out", out_, "FILE", "Write it to this file");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      const std::string text = generated();
      if (out_) write_atomically(*out_, text);
      if (job.wants_json() && (out_ || what_ != "schema")) {
        job.print(Value::map({{"text", text}}), "");
      } else if (!out_) {
        write_out(text);
      }
      return Exit::done;
    });
  }

 private:
  std::string generated() const {
    Config config;
    if (what_ == "man") return manual_page();
    if (what_ == "completion") return completion(keys_of(config));
    if (what_ == "schema") return to_json(json_schema(keys_of(config), "A Lockstep training config"), 2) + "\n";
    refuse("cannot generate '{}'; choose man, completion or schema", what_);
  }

  std::string what_;
  std::optional<std::string> out_;
};

}  // namespace

std::unique_ptr<Command> generate_subcommand() { return std::make_unique<Generate>(); }

}  // namespace lockstep
