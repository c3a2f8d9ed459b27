#include "hdf5_handle.hpp"

#include <lzf.h>

namespace ensift::io {
namespace {

/// As the HDF Group has registered it for h5py, whose third parameter is the size of a chunk.
constexpr H5Z_filter_t lzf_filter = 32000;

std::size_t inflate_chunk(unsigned /*flags*/, std::size_t parameter_count, const unsigned* parameters,
                          std::size_t bytes, std::size_t* capacity, void** buffer) {
  if (parameter_count < 3) return 0;
  void* chunk = H5allocate_memory(parameters[2], false);
  if (chunk == nullptr) return 0;
  const unsigned size = lzf_decompress(*buffer, static_cast<unsigned>(bytes), chunk, parameters[2]);
  H5free_memory(std::exchange(*buffer, chunk));
  *capacity = parameters[2];
  return size;
}

}  // namespace

void register_lzf() {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_filter, 0, 1, "lzf", nullptr, nullptr, inflate_chunk};
  H5Zregister(&filter);
}

}  // namespace ensift::io
