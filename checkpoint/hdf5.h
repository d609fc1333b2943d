// The little of HDF5 that Lockstep uses, with an owner for every handle. The library's header stays behind this file.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "kernels/support/file.h"
#include "kernels/tensor.h"

namespace lockstep {

/// Objects are named by their path, such as /adam/m/embed.tokens. One file is open at a time in a process, since not
/// every build of the library is thread-safe. Files carry no time stamps, so equal contents give equal bytes.
class Hdf5File {
 public:
  /// Leaves `user_block_bytes` free at the start, which the library ignores.
  static Hdf5File create(const Path& path, int64_t user_block_bytes);
  static Hdf5File open(const Path& path);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();
  /// Reports what the destructor cannot.
  void close();

  void add_group(const std::string& name) const;
  /// To the object of the same name in another file.
  void add_link(const std::string& name, const std::string& file) const;
  std::vector<std::string> children(const std::string& group) const;

  void write_floats(const std::string& name, const std::vector<int64_t>& shape, std::span<const float> values) const;
  std::vector<int64_t> shape_of(const std::string& name) const;
  void read_floats(const std::string& name, std::span<float> values) const;

  /// HDF5 has no 16-bit floats, so those are stored as the integers that their bits spell.
  void write_tensor(const std::string& name, Type type, const std::vector<int64_t>& shape,
                    std::span<const std::byte> bytes) const;
  void read_tensor(const std::string& name, Type type, std::span<std::byte> bytes) const;

  void set_integer(const std::string& object, const char* attribute, int64_t value) const;
  void set_real(const std::string& object, const char* attribute, double value) const;
  void set_text(const std::string& object, const char* attribute, const std::string& value) const;
  int64_t integer(const std::string& object, const char* attribute) const;
  double real(const std::string& object, const char* attribute) const;
  std::string text(const std::string& object, const char* attribute) const;

 private:
  class Handle;

  Hdf5File(Path path, int64_t user_block_bytes, bool create);
  int64_t checked(int64_t status, const std::string& what) const;
  Handle own(int64_t id, const std::string& what) const;
  Handle timeless(int64_t property_class) const;
  void set(const std::string& object, const char* attribute, int64_t type, const void* value) const;
  void get(const std::string& object, const char* attribute, int64_t type, void* value) const;

  std::unique_lock<std::mutex> lock_;
  Path path_;
  bool writing_;
  int64_t file_ = -1;
};

}  // namespace lockstep
