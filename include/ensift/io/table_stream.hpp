#pragma once

#include <ensift/io/table.hpp>

#include <memory>

namespace ensift::io {

/// Reads delimited text from a pipe, some rows at a time, as `read_table` reads a file. The first rows settle
/// the layout and which columns are text. The root alone reads; every call is collective.
class TableStream {
 public:
  /// The name "-" is standard input.
  TableStream(const parallel::Communicator& comm, const std::filesystem::path& pipe, TableOptions options);
  TableStream(TableStream&&) noexcept;
  TableStream& operator=(TableStream&&) noexcept;
  ~TableStream();

  /// Collective. Whether `file` is standard input or a pipe, and so can be read only once.
  static bool is_pipe(const parallel::Communicator& comm, const std::filesystem::path& file);

  /// The rows in the next `lines` lines, for which it waits. There are none only once the stream has ended.
  Table next(Index lines);

 private:
  struct Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace ensift::io
