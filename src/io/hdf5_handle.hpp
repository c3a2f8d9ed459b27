#pragma once

#include <ensift/core/index.hpp>

#include <hdf5.h>

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace ensift::io {

/// The one owner of an HDF5 identifier of any kind, which is negative if the call that made it failed.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Hdf5Handle(Hdf5Handle&& other) noexcept : id_(other.release()) {}
  Hdf5Handle& operator=(Hdf5Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Handle() {
    if (valid()) H5Idec_ref(id_);
  }

  [[nodiscard]] hid_t get() const { return id_; }
  [[nodiscard]] bool valid() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// Stops HDF5 from printing its error stack; `hdf5_reason` reports instead.
void silence_hdf5();

/// Lets HDF5 read what h5py writes with `compression="lzf"`.
void register_lzf();

/// Why the last HDF5 call failed.
std::string hdf5_reason();

template <class T>
hid_t native_type() {
  if (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  return std::is_same_v<T, float> ? H5T_NATIVE_FLOAT : H5T_NATIVE_INT64;
}

/// A dataspace of `shape`; a scalar one if that is empty.
Hdf5Handle make_space(const Indices& shape);

/// Selects the box of `count` entries that begins at `start`, which may be empty.
void select_box(const Hdf5Handle& space, const Indices& start, const Indices& count);

/// The number of entries in `shape`, in a type that cannot overflow.
double entry_count(const Indices& shape);

}  // namespace ensift::io
