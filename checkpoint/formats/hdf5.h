// The little of HDF5 that Lockstep uses, with an owner for every handle. The library's header stays behind this file.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "kernels/ops/tensor.h"
#include "kernels/support/file.h"

namespace lockstep {

/// Of the library in use.
std::string hdf5_version();

/// Objects are named by their path, such as /adam/m/embed.tokens. One file is open at a time in a process, since not
/// every build of the library is thread-safe. Files carry no time stamps, so equal contents give equal bytes.
class Hdf5File {
 public:
  /// Leaves `user_block_bytes` free at the start, which the library ignores.
  static Hdf5File create(const Path& path, int64_t user_block_bytes);
  /// Fails as `damaged` if the file has a link, which could lead to any other file.
  static Hdf5File open(const Path& path);
  /// For reading attributes of "/", and datasets that are not among its `links`.
  static Hdf5File open_with_links(const Path& path);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();
  /// Reports what the destructor cannot.
  void close();

  void add_group(const std::string& name) const;
  /// To the object of the same name in another file.
  void add_link(const std::string& name, const std::string& file) const;
  /// The file that each link leads to, by the link's name. Empty for a link of a kind that `add_link` does not make.
  std::map<std::string, std::string> links() const;
  std::vector<std::string> children(const std::string& group) const;

  void write_floats(const std::string& name, const std::vector<int64_t>& shape, std::span<const float> values) const;
  std::vector<int64_t> shape_of(const std::string& name) const;
  /// Where in the file the values of a dataset of so many FP32 elements begin.
  int64_t first_byte_of(const std::string& name, int64_t elements) const;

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

  enum class Mode : uint8_t { create, read, read_with_links };

  Hdf5File(Path path, int64_t user_block_bytes, Mode mode);
  Handle open_dataset(const std::string& name) const;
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
