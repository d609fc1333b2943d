// A disk that misbehaves, for LD_PRELOAD. BAD_DISK is "slow CALL TEXT", "hang CALL TEXT" or "fail CALL TEXT": each such
// call on a path that holds TEXT takes four seconds, never returns, or finds the disk full. flock then finds no locks.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <string>

namespace {

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  return readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), path.data(), path.size() - 1) > 0
             ? path.data()
             : "";
}

template <class Function, class... Arguments>
auto pass_on(const char* call, const std::string& path, Arguments... arguments) {
  const char* setting = std::getenv("BAD_DISK");
  std::istringstream words(setting != nullptr ? setting : "");
  std::string manner, wanted, text;
  const bool strikes = words >> manner >> wanted >> text && wanted == call && path.find(text) != std::string::npos;
  if (strikes && manner == "slow") sleep(4);
  while (strikes && manner == "hang") pause();
  const auto real = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, call));
  if (!strikes || manner == "slow") return real(arguments...);
  errno = wanted == "flock" ? ENOLCK : ENOSPC;
  return decltype(real(arguments...)){-1};
}

}  // namespace

extern "C" {
int rename(const char* from, const char* to) noexcept {
  return pass_on<int(const char*, const char*)>("rename", to, from, to);
}
int flock(int fd, int operation) noexcept { return pass_on<int(int, int)>("flock", path_of(fd), fd, operation); }
int fsync(int fd) { return pass_on<int(int)>("fsync", path_of(fd), fd); }
ssize_t pwrite(int fd, const void* buf, size_t n, off_t offset) {
  return pass_on<ssize_t(int, const void*, size_t, off_t)>("pwrite", path_of(fd), fd, buf, n, offset);
}
}
