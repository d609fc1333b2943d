#include "checkpoint/formats/hdf5.h"

#include <hdf5.h>

#include <cerrno>
#include <system_error>

namespace lockstep {
namespace {

static_assert(std::is_same_v<hid_t, int64_t>);

std::mutex& library_mutex() {
  static std::mutex mutex;
  return mutex;
}

hid_t stored_type(Type type) {
  switch (type) {
    case Type::fp32: return H5T_IEEE_F32LE;
    case Type::fp64: return H5T_IEEE_F64LE;
    case Type::int32: return H5T_STD_I32LE;
    case Type::int64: return H5T_STD_I64LE;
    default: return H5T_STD_U16LE;
  }
}

}  // namespace

std::string hdf5_version() {
  const std::scoped_lock lock(library_mutex());
  H5dont_atexit();
  unsigned major = 0, minor = 0, release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

class Hdf5File::Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

Hdf5File Hdf5File::create(const Path& path, int64_t user_block_bytes) { return {path, user_block_bytes, Mode::create}; }

Hdf5File Hdf5File::open(const Path& path) { return {path, 0, Mode::read}; }

Hdf5File Hdf5File::open_with_links(const Path& path) { return {path, 0, Mode::read_with_links}; }

Hdf5File::Hdf5File(Path path, int64_t user_block_bytes, Mode mode)
    : lock_(library_mutex()), path_(std::move(path)), writing_(mode == Mode::create) {
  // After a failed write the library's own clean-up at exit can crash.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle access = own(H5Pcreate(H5P_FILE_ACCESS), "the file");
  // No file is ever open for writing under its final name, and not every file system has locks.
  checked(H5Pset_file_locking(access, false, true), "the file");
  if (!writing_) {
    file_ = checked(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access), "the file");
    // No destructor runs if this throws.
    const Handle owner(file_);
    if (const auto found = mode == Mode::read ? links() : decltype(links())(); !found.empty())
      fail(Exit::damaged, "{}: {} is a link, which Lockstep never writes here", path_.string(), found.begin()->first);
    H5Iinc_ref(file_);
    return;
  }
  // A buffered write fails only when its dataset is closed, and HDF5 1.14 then crashes on closing the file.
  checked(H5Pset_sieve_buf_size(access, 0), "the file");
  const Handle creation = timeless(H5P_FILE_CREATE);
  checked(H5Pset_userblock(creation, user_block_bytes), "the file");
  file_ = checked(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, creation, access), "the file");
}

Hdf5File::~Hdf5File() {
  if (file_ >= 0) H5Fclose(file_);
}

void Hdf5File::close() { checked(H5Fclose(std::exchange(file_, -1)), "the file"); }

int64_t Hdf5File::checked(int64_t status, const std::string& what) const {
  if (status >= 0) return status;
  if (!writing_) fail(Exit::damaged, "{}: cannot read {}", path_.string(), what);
  const std::string cause = errno != 0 ? std::generic_category().message(errno) : "HDF5 gave no reason";
  fail(Exit::failed, "{}: cannot write {}: {}", path_.string(), what, cause);
}

Hdf5File::Handle Hdf5File::own(int64_t id, const std::string& what) const { return Handle(checked(id, what)); }

Hdf5File::Handle Hdf5File::timeless(int64_t property_class) const {
  Handle properties = own(H5Pcreate(property_class), "properties");
  checked(H5Pset_obj_track_times(properties, false), "properties");
  return properties;
}

void Hdf5File::add_group(const std::string& name) const {
  own(H5Gcreate2(file_, name.c_str(), H5P_DEFAULT, timeless(H5P_GROUP_CREATE), H5P_DEFAULT), name);
}

void Hdf5File::add_link(const std::string& name, const std::string& file) const {
  checked(H5Lcreate_external(file.c_str(), name.c_str(), file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT), name);
}

std::map<std::string, std::string> Hdf5File::links() const {
  using Links = std::map<std::string, std::string>;
  const auto collect = [](hid_t root, const char* name, const H5L_info_t* info, void* links) -> herr_t {
    constexpr size_t kLongestBytes = 1 << 13;
    if (info->type == H5L_TYPE_HARD) return 0;
    const std::string path = std::string("/") + name;
    std::string& target = (*static_cast<Links*>(links))[path];
    if (info->type != H5L_TYPE_EXTERNAL || info->u.val_size > kLongestBytes) return 0;
    std::vector<char> packed(info->u.val_size + 1);
    const char* file = nullptr;
    const char* object = nullptr;
    if (H5Lget_val(root, name, packed.data(), info->u.val_size, H5P_DEFAULT) < 0 ||
        H5Lunpack_elink_val(packed.data(), info->u.val_size, nullptr, &file, &object) < 0)
      return -1;
    if (object == path) target = file;
    return 0;
  };
  Links links;
  checked(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_NATIVE, collect, &links), "its links");
  return links;
}

/// A dataset too can keep its values in other files, or ask for a filter that the library would load.
Hdf5File::Handle Hdf5File::open_dataset(const std::string& name) const {
  Handle dataset = own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT), name);
  const Handle properties = own(H5Dget_create_plist(dataset), name);
  if (H5Pget_layout(properties) != H5D_CONTIGUOUS || H5Pget_external_count(properties) != 0)
    fail(Exit::damaged, "{}: {} is not stored in one piece in this file", path_.string(), name);
  return dataset;
}

std::vector<std::string> Hdf5File::children(const std::string& group) const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  checked(H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names, H5P_DEFAULT),
          group);
  return names;
}

void Hdf5File::write_floats(const std::string& name, const std::vector<int64_t>& shape,
                            std::span<const float> values) const {
  write_tensor(name, Type::fp32, shape, std::as_bytes(values));
}

void Hdf5File::write_tensor(const std::string& name, Type type, const std::vector<int64_t>& shape,
                            std::span<const std::byte> bytes) const {
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const Handle space = own(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr), name);
  const Handle dataset = own(
      H5Dcreate2(file_, name.c_str(), stored_type(type), space, H5P_DEFAULT, timeless(H5P_DATASET_CREATE), H5P_DEFAULT),
      name);
  checked(H5Dwrite(dataset, stored_type(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()), name);
}

std::vector<int64_t> Hdf5File::shape_of(const std::string& name) const {
  const Handle space = own(H5Dget_space(open_dataset(name)), name);
  std::vector<hsize_t> sizes(checked(H5Sget_simple_extent_ndims(space), name));
  checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr), name);
  return {sizes.begin(), sizes.end()};
}

int64_t Hdf5File::first_byte_of(const std::string& name, int64_t elements) const {
  const Handle dataset = open_dataset(name);
  const bool fits = H5Sget_simple_extent_npoints(own(H5Dget_space(dataset), name)) == elements &&
                    H5Tequal(own(H5Dget_type(dataset), name), H5T_IEEE_F32LE) > 0;
  return checked(fits ? static_cast<int64_t>(H5Dget_offset(dataset)) : -1, name);
}

void Hdf5File::read_tensor(const std::string& name, Type type, std::span<std::byte> bytes) const {
  const Handle dataset = open_dataset(name);
  checked(H5Sget_simple_extent_npoints(own(H5Dget_space(dataset), name)) == std::ssize(bytes) / size_of(type) ? 0 : -1,
          name);
  checked(H5Dread(dataset, stored_type(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()), name);
}

void Hdf5File::set(const std::string& object, const char* attribute, int64_t type, const void* value) const {
  const Handle space = own(H5Screate(H5S_SCALAR), attribute);
  const Handle handle =
      own(H5Acreate_by_name(file_, object.c_str(), attribute, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
          attribute);
  checked(H5Awrite(handle, type, value), attribute);
}

void Hdf5File::get(const std::string& object, const char* attribute, int64_t type, void* value) const {
  const std::string what = fmt::format("attribute '{}' of {}", attribute, object);
  const Handle handle = own(H5Aopen_by_name(file_, object.c_str(), attribute, H5P_DEFAULT, H5P_DEFAULT), what);
  checked(H5Sget_simple_extent_npoints(own(H5Aget_space(handle), what)) == 1 ? 0 : -1, what);
  checked(H5Aread(handle, type, value), what);
}

void Hdf5File::set_integer(const std::string& object, const char* attribute, int64_t value) const {
  set(object, attribute, H5T_NATIVE_INT64, &value);
}

void Hdf5File::set_real(const std::string& object, const char* attribute, double value) const {
  set(object, attribute, H5T_NATIVE_DOUBLE, &value);
}

int64_t Hdf5File::integer(const std::string& object, const char* attribute) const {
  int64_t value = 0;
  get(object, attribute, H5T_NATIVE_INT64, &value);
  return value;
}

double Hdf5File::real(const std::string& object, const char* attribute) const {
  double value = 0;
  get(object, attribute, H5T_NATIVE_DOUBLE, &value);
  return value;
}

namespace {

/// UTF-8 of any length.
hid_t new_text_type() {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

}  // namespace

void Hdf5File::set_text(const std::string& object, const char* attribute, const std::string& value) const {
  const char* characters = value.c_str();
  set(object, attribute, own(new_text_type(), attribute), static_cast<const void*>(&characters));
}

std::string Hdf5File::text(const std::string& object, const char* attribute) const {
  char* characters = nullptr;
  get(object, attribute, own(new_text_type(), attribute), static_cast<void*>(&characters));
  const std::unique_ptr<void, herr_t (*)(void*)> owner(characters, H5free_memory);
  return characters != nullptr ? characters : "";
}

}  // namespace lockstep
