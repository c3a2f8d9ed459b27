#include "hdf5_handle.hpp"

namespace ensift::io {
namespace {

std::vector<hsize_t> unsigned_extents(const Indices& extents) { return {extents.begin(), extents.end()}; }

}  // namespace

void silence_hdf5() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

std::string hdf5_reason() {
  std::string reason;
  const auto keep_innermost = [](unsigned /*depth*/, const H5E_error2_t* error, void* kept) -> herr_t {
    std::string& text = *static_cast<std::string*>(kept);
    // The search for a filter's plugin lies beneath the error that names the filter.
    if (text.empty() && error->desc != nullptr && error->maj_num != H5E_PLUGIN) text = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  return reason.substr(0, reason.find('\n'));
}

Hdf5Handle make_space(const Indices& shape) {
  if (shape.empty()) return Hdf5Handle(H5Screate(H5S_SCALAR));
  return Hdf5Handle(
      H5Screate_simple(static_cast<int>(shape.size()), unsigned_extents(shape).data(), nullptr));
}

void select_box(const Hdf5Handle& space, const Indices& start, const Indices& count) {
  if (entry_count(count) == 0) {
    H5Sselect_none(space.get());
  } else if (!count.empty()) {
    H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, unsigned_extents(start).data(), nullptr,
                        unsigned_extents(count).data(), nullptr);
  }
}

double entry_count(const Indices& shape) {
  double count = 1;
  for (const Index extent : shape) count *= static_cast<double>(extent);
  return count;
}

}  // namespace ensift::io
