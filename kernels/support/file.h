// Files and mappings with owners, and errors that name the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "kernels/support/error.h"

namespace lockstep {

using Path = std::filesystem::path;

class File {
 public:
  /// Opens a regular file to read. One that cannot be opened ends in `exit`.
  static File open(const Path& path, Exit exit = Exit::bad_input);
  /// Opens to read and write, creating the file if need be.
  static File edit(const Path& path);
  /// Like `edit`, but empties the file.
  static File create(const Path& path);
  /// Like `edit`, but every write goes to the end.
  static File extend(const Path& path);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const Path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  int64_t size() const;
  /// Fills `bytes`, or fails.
  void read(int64_t offset, std::span<std::byte> bytes) const;
  void write(int64_t offset, std::span<const std::byte> bytes) const;
  void truncate(int64_t size) const;
  void sync() const;

 private:
  File(Path path, int flags, Exit exit);

  Path path_;
  int descriptor_;
};

/// A whole file mapped read-only.
class Mapping {
 public:
  explicit Mapping(const File& file);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

/// A new folder, which goes with its owner.
class ScratchFolder {
 public:
  explicit ScratchFolder(const Path& within = std::filesystem::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

/// Reads a user's file, or pipe, of at most `limit_bytes`.
std::string read_input(const Path& path, int64_t limit_bytes);

/// Makes the names in the folder that holds `path` survive a power cut.
void sync_folder_of(const Path& path);
void make_folder(const Path& folder);
/// Renames, and syncs both folders, so that the move survives a power cut.
void move_durably(const Path& from, const Path& to);
/// The name under which `path` is written before `move_durably` gives it its own.
Path temporary_for(const Path& path);
/// Adds whole lines to a file that jobs share, in place of a torn last one, and returns once they are on disk. It loses
/// none where the kernel's locks do not reach other hosts. An empty file gets `header` first.
void append_lines(const Path& path, std::string_view lines, std::string_view header = {});
/// Gives `take` each line of such a file from byte `first` on, with its number. It leaves out a last one with no end.
void read_lines(const Path& path, const std::function<void(std::string_view, int64_t)>& take, int64_t first = 0);
/// Refuses a path that a renamed file must not take the place of: a device, a pipe, a folder or a symbolic link.
void require_replaceable(const Path& path);
/// Writes a whole file so that it appears complete or not at all.
void write_atomically(const Path& path, std::string_view text);

}  // namespace lockstep
