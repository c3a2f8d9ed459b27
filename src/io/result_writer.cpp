#include <ensift/io/result.hpp>

#include "files.hpp"
#include "hdf5_handle.hpp"
#include "result_format.hpp"

#include <ensift/core/version.hpp>

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <numeric>

namespace ensift::io {
namespace {

/// More than the metadata of one dataset and its new groups.
constexpr Index metadata_bytes = 16384;

Hdf5Handle string_type(std::size_t bytes) {
  Hdf5Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.get(), bytes);
  H5Tset_strpad(type.get(), H5T_STR_NULLPAD);
  H5Tset_cset(type.get(), H5T_CSET_UTF8);
  return type;
}

}  // namespace

struct ResultWriter::Handles {
  parallel::Communicator comm;
  ResultPlace place;
  std::string draft{};
  Hdf5Handle file{};
  Index reserved = 0;
  /// Whether the failure that is on its way is one that every rank met here.
  bool failed_together = false;

  ~Handles() {
    // Closing is collective, so a rank that may be unwinding alone must not.
    if (std::uncaught_exceptions() > 0 && !failed_together && comm.size() > 1) file.release();
    std::error_code ignored;
    if (comm.is_root() && !draft.empty()) std::filesystem::remove(draft, ignored);
  }

  void agree(const std::function<void()>& local_work) {
    failed_together = true;
    comm.agree(local_work);
    failed_together = false;
  }

  void check(bool succeeded) {
    agree([&] {
      if (!succeeded) throw InputError("{}: cannot write: {}", place.first_choice().string(), hdf5_reason());
    });
  }

  /// Takes disk space before HDF5 needs it: a write that fails inside MPI-IO can pass unnoticed or hang.
  void reserve(Index bytes) {
    agree([&] {
      if (!comm.is_root()) return;
      errno = posix_fallocate(Descriptor(draft, O_RDWR).get(), reserved, bytes + metadata_bytes);
      if (errno != 0) throw file_error(place.first_choice(), "write");
    });
    reserved += bytes + metadata_bytes;
  }

  /// Makes a dataset of `shape` (a scalar if that is empty), to which this rank gives `rows`.
  void write(std::string_view name, hid_t type, const Indices& shape, parallel::Range rows,
             const void* values) {
    reserve(static_cast<Index>(entry_count(shape)) * static_cast<Index>(H5Tget_size(type)));
    const Hdf5Handle links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links.get(), 1);
    H5Pset_char_encoding(links.get(), H5T_CSET_UTF8);
    const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(creation.get(), false);
    const Hdf5Handle box = make_space(shape);
    const Hdf5Handle dataset(H5Dcreate2(file.get(), std::string(name).c_str(), type, box.get(), links.get(),
                                        creation.get(), H5P_DEFAULT));
    check(dataset.valid());
    if (entry_count(shape) == 0) return;

    Indices start(shape.size());
    Indices count = shape;
    if (!shape.empty()) {
      start.front() = rows.begin;
      count.front() = rows.size();
    }
    const Hdf5Handle memory = make_space(count);
    select_box(box, start, count);
    if (rows.size() == 0) {
      H5Sselect_none(box.get());
      H5Sselect_none(memory.get());
    }
    const Hdf5Handle transfer(H5Pcreate(H5P_DATASET_XFER));
    if (comm.size() > 1) H5Pset_dxpl_mpio(transfer.get(), H5FD_MPIO_COLLECTIVE);
    check(H5Dwrite(dataset.get(), type, memory.get(), box.get(), transfer.get(), values) >= 0);
  }

  /// The same for values that every rank has.
  void write_shared(std::string_view name, hid_t type, const Indices& shape, const void* values) {
    const Index rows = shape.empty() ? 1 : shape.front();
    write(name, type, shape, {0, comm.is_root() ? rows : 0}, values);
  }

  /// Strings have a fixed length, since parallel HDF5 writes no others.
  void write_strings(std::string_view name, const std::vector<std::string>& strings, const Indices& shape) {
    std::size_t width = 1;
    for (const std::string& text : strings) width = std::max(width, text.size());
    width = comm.max(static_cast<Index>(width));
    std::vector<char> bytes(strings.size() * width);
    for (std::size_t i = 0; i < strings.size(); ++i) strings[i].copy(&bytes[i * width], width);
    write_shared(name, string_type(width).get(), shape, bytes.data());
  }
};

ResultWriter::ResultWriter(const parallel::Communicator& comm, const ResultPlace& place,
                           std::string_view command, const Deck& deck, std::uint64_t seed)
    : handles_(new Handles{.comm = comm, .place = place}) {
  silence_hdf5();
  comm.on_root([&] { handles_->draft = place.create_draft(); });
  comm.broadcast_resized(handles_->draft);
  handles_->agree([&] { check_readable(handles_->draft); });
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // One rank has no use for MPI-IO, which needs a scratch folder of its own.
  if (comm.size() > 1) H5Pset_fapl_mpio(access.get(), comm.handle(), MPI_INFO_NULL);
  H5Pset_file_locking(access.get(), false, true);
  // Creating the file empties it, so the first reservation only shows that there is room to do so.
  handles_->reserve(0);
  handles_->reserved = 0;
  handles_->file = Hdf5Handle(H5Fcreate(handles_->draft.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.get()));
  handles_->check(handles_->file.valid());

  write_count(format_dataset, format_version);
  write_text("version", version());
  write_text("command", command);
  write_text("deck", deck.text());
  handles_->write_shared("seed", H5T_NATIVE_UINT64, {}, &seed);
}

ResultWriter::~ResultWriter() = default;

void ResultWriter::write_number(std::string_view name, double value) {
  handles_->write_shared(name, native_type<double>(), {}, &value);
}

void ResultWriter::write_count(std::string_view name, Index value) {
  handles_->write_shared(name, native_type<Index>(), {}, &value);
}

void ResultWriter::write_text(std::string_view name, std::string_view value) {
  handles_->write_strings(name, {std::string(value)}, {});
}

void ResultWriter::write_texts(std::string_view name, const std::vector<std::string>& values) {
  handles_->write_strings(name, values, {std::ssize(values)});
}

void ResultWriter::write_matrix(std::string_view name, const MatrixView& values) {
  const Matrix by_rows = values.transpose();
  handles_->write_shared(name, native_type<double>(), {values.rows(), values.cols()}, by_rows.data());
}

template <class T>
void ResultWriter::write_array(std::string_view name, std::span<const T> values, const Indices& shape) {
  const Indices whole = shape.empty() ? Indices{std::ssize(values)} : shape;
  if (entry_count(whole) != static_cast<double>(values.size())) {
    throw std::invalid_argument(fmt::format("the shape of {} does not fit its values", name));
  }
  handles_->write_shared(name, native_type<T>(), whole, values.data());
}

template <class T>
void ResultWriter::write_rows(std::string_view name, std::span<const T> local, const Indices& row_shape) {
  const parallel::Communicator& comm = handles_->comm;
  const Index own = std::ssize(local) / std::max<Index>(1, static_cast<Index>(entry_count(row_shape)));
  const Indices counts = comm.concatenate(Indices{own});
  const Index first = std::reduce(counts.begin(), counts.begin() + comm.rank());
  Indices shape{std::reduce(counts.begin(), counts.end())};
  shape.insert(shape.end(), row_shape.begin(), row_shape.end());
  handles_->write(name, native_type<T>(), shape, {first, first + own}, local.data());
}

std::filesystem::path ResultWriter::commit() {
  Handles& own = *handles_;
  // Flushing syncs what each node has written. With MPI-IO it also gives back what was reserved in excess.
  own.check(H5Fflush(own.file.get(), H5F_SCOPE_LOCAL) >= 0);
  hsize_t size = 0;
  if (own.comm.size() == 1 && H5Fget_filesize(own.file.get(), &size) >= 0) {
    std::filesystem::resize_file(own.draft, size);
  }
  own.check(H5Fclose(own.file.release()) >= 0);
  std::string result;
  own.comm.on_root([&] { result = own.place.publish(own.draft); });
  own.draft.clear();
  own.comm.broadcast_resized(result);
  return result;
}

template void ResultWriter::write_array(std::string_view, std::span<const double>, const Indices&);
template void ResultWriter::write_array(std::string_view, std::span<const float>, const Indices&);
template void ResultWriter::write_array(std::string_view, std::span<const Index>, const Indices&);
template void ResultWriter::write_rows(std::string_view, std::span<const double>, const Indices&);
template void ResultWriter::write_rows(std::string_view, std::span<const float>, const Indices&);
template void ResultWriter::write_rows(std::string_view, std::span<const Index>, const Indices&);

}  // namespace ensift::io
