#pragma once

#include <ensift/core/dense.hpp>
#include <ensift/io/deck.hpp>
#include <ensift/io/hdf5_reader.hpp>
#include <ensift/parallel/communicator.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ensift::io {

/// Where a run's result goes. Settled before the work starts, so that a bad place costs no time.
class ResultPlace {
 public:
  /// Collective. With `requested`, the result replaces an earlier result there, but never one of `inputs`
  /// or a file that is no result. Without, it takes the first free name of STEM.result.h5,
  /// STEM.result-2.h5, ... in the working folder when it is committed. Refuses a folder that is not writable.
  ResultPlace(const parallel::Communicator& comm, std::optional<std::filesystem::path> requested,
              std::string stem, const std::vector<std::filesystem::path>& inputs);

 private:
  friend class ResultWriter;
  /// Creates an empty file beside the result's place, under a name that nobody else has.
  [[nodiscard]] std::filesystem::path create_draft() const;
  /// Syncs the finished draft, moves it to the result's name and returns that.
  [[nodiscard]] std::filesystem::path publish(const std::filesystem::path& draft) const;
  /// The name that messages give before the result has one.
  [[nodiscard]] std::filesystem::path first_choice() const;

  std::optional<std::filesystem::path> requested_;
  std::string stem_;
};

/// Writes one result file: aside at first, and under its name only once it is whole. Every call is
/// collective. Names are paths such as `history/loss`; their groups are made as needed.
class ResultWriter {
 public:
  /// Starts the file with its format version, the program's version, `command`, the seed and the deck.
  ResultWriter(const parallel::Communicator& comm, const ResultPlace& place, std::string_view command,
               const Deck& deck, std::uint64_t seed);
  ResultWriter(const ResultWriter&) = delete;
  ResultWriter& operator=(const ResultWriter&) = delete;
  /// Removes the file unless it was committed.
  ~ResultWriter();

  /// Values that are the same on every rank. A matrix is stored as [rows, columns].
  void write_number(std::string_view name, double value);
  void write_count(std::string_view name, Index value);
  void write_text(std::string_view name, std::string_view value);
  void write_texts(std::string_view name, const std::vector<std::string>& values);
  void write_matrix(std::string_view name, const MatrixView& values);
  /// Row-major values (double, float or Index) of the given shape; 1-D if that is left out.
  template <class T>
  void write_array(std::string_view name, std::span<const T> values, const Indices& shape = {});

  /// Rows of `row_shape` that are split over the ranks in rank order: `local` holds this rank's, if any.
  template <class T>
  void write_rows(std::string_view name, std::span<const T> local, const Indices& row_shape);

  /// Syncs the file, gives it its name and returns that.
  std::filesystem::path commit();

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

/// Opens a result that one of `commands` wrote. Refuses any other file, and a format newer than this
/// program's. Not collective.
Hdf5Reader open_result(const std::filesystem::path& file, const std::vector<std::string>& commands);

}  // namespace ensift::io
