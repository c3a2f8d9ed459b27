#pragma once

#include "encoding.hpp"

// Which of a table's columns are inputs and targets, and how each is encoded, by the deck's `data` table.
namespace ensift::tasks {

/// `data.target`, which is required.
std::vector<std::string> target_names(const io::Deck& deck, const io::Table& table);

/// Classes or numbers: as `data.task` says, or else as the last layer's size and the column's values suggest.
/// The classes are those of the whole table; means and scales are those of the training `rows`.
std::vector<Field> fit_targets(const io::Deck& deck, const io::Table& table,
                               const std::vector<std::string>& names, const Indices& rows);

/// The encoding of a table, from its training `rows`.
Encoding fit_table(const io::Deck& deck, const io::Table& table, const std::vector<std::string>& targets,
                   const Indices& rows, std::vector<std::string>& warnings);

}  // namespace ensift::tasks
