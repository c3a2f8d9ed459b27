#pragma once

#include "cell.hpp"
#include "records.hpp"

namespace ensift::io {

/// One record, kept so that the file's layout can be judged from it.
struct SampleRow {
  SampleRow(const RecordReader& reader, const CellParser& parser);

  /// The cells that are not empty, and those that are numbers or dates.
  [[nodiscard]] Index filled() const;
  [[nodiscard]] Index values() const;
  [[nodiscard]] Index size() const { return std::ssize(cells); }

  std::string_view raw;
  Index line;
  std::vector<std::string> cells;
  std::vector<Form> forms;
  /// Whether an empty row or a comment stands just before it.
  bool after_gap = false;
};

/// The first records of a file in one dialect.
struct Sample {
  Sample(std::string_view text, Dialect dialect, const CellParser& parser);

  Dialect dialect;
  /// Without empty rows and comments.
  std::vector<SampleRow> rows;
  std::vector<SampleRow> comments;
  /// The usual number of cells in a row.
  Index width = 0;
};

/// The sample in the dialect that makes the most sense of `text`.
Sample best_sample(std::string_view text, const std::vector<char>& delimiters, const CellParser& parser);

/// All delimiters that are tried, the likeliest first.
std::vector<char> usual_delimiters();

}  // namespace ensift::io
