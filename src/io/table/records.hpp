#pragma once

#include <ensift/core/index.hpp>

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace ensift::io {

struct Dialect {
  /// Stands for any run of spaces and tabs.
  static constexpr char blanks = ' ';
  /// Of a file with one column.
  static constexpr char none = '\n';

  char delimiter = ',';
  char line_end = '\n';
};

/// Cuts delimited text into records, and those into cells without their quotes and outer spaces.
class RecordReader {
 public:
  /// `text` starts at the beginning of the file's line `first_line`.
  RecordReader(std::string_view text, Dialect dialect, Index first_line);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  ~RecordReader();

  /// Moves to the next record, if there is one. A comment is one line, whatever quotes it has.
  bool next();

  /// Valid until the next record.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  /// The record as the file has it.
  [[nodiscard]] std::string_view raw() const { return raw_; }
  /// The line on which the record starts.
  [[nodiscard]] Index line() const { return line_; }
  /// Whether a quote was opened and never closed.
  [[nodiscard]] bool unclosed() const { return unclosed_; }

 private:
  std::string_view take_line();
  void split_plain(std::string_view line);
  void split_quoted(std::string_view line);

  std::string_view rest_;
  Dialect dialect_;
  Index line_ = 0;
  Index next_line_;
  std::string_view raw_;
  std::vector<std::string_view> cells_;
  std::vector<std::size_t> ends_;

  csv_parser parser_{};
  std::vector<std::string> unquoted_;
  bool unclosed_ = false;
};

/// Whether a line starts as comments do: with #, % or //.
bool starts_as_comment(std::string_view line);

}  // namespace ensift::io
