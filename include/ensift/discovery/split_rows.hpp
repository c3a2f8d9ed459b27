#pragma once

#include <ensift/discovery/records.hpp>
#include <ensift/io/deck.hpp>
#include <ensift/parallel/communicator.hpp>

#include <filesystem>
#include <optional>
#include <vector>

namespace ensift::discovery {

/// This rank's part of a long table whose rates are all measured.
struct SplitRows {
  /// Rows are dealt to the ranks in whole tiles.
  static constexpr Index tile = 512;
  /// A shorter table is not worth splitting.
  static constexpr Index fewest = 32 * tile;
  static parallel::Range share(const parallel::Communicator& comm, Index total);

  Index total = 0;
  /// The rows `share(comm, total)` of each variable, then of each rate.
  std::vector<std::vector<double>> columns;
  /// The first rows of the table, on every rank.
  Records head;
};

/// Collective. If `file` is a long HDF5 table of complete, precise samples with all their rates, each rank
/// reads only its own rows, into `Records::split`, and the records are a sample of the table. Otherwise
/// nothing.
std::optional<Records> read_split_records(const parallel::Communicator& comm,
                                          const std::filesystem::path& file, const ColumnRoles& roles);

}  // namespace ensift::discovery
