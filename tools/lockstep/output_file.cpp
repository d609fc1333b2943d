#include "tools/lockstep/output_file.h"

namespace lockstep {

std::optional<Path> output_file(const std::optional<std::string>& name, const char* flag, const char* suffix,
                                bool writes) {
  if (!name) return std::nullopt;
  Path path = *name;
  if (!writes) return path;
  if (path.filename().empty() || std::filesystem::is_directory(path)) refuse("{} {}: must name a file", flag, *name);
  if (std::filesystem::exists(path) && (path.extension() != suffix || path.filename().string().starts_with("step-")))
    refuse("{} {}: would replace a file that is not one of its own; choose a name that ends in {}", flag, *name,
           suffix);
  try {
    std::filesystem::remove(File::create(temporary_for(path)).path());
  } catch (const Error& error) {
    refuse("{} {}: {}", flag, *name, error.what());
  }
  return path;
}

}  // namespace lockstep
