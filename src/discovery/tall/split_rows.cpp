#include <ensift/discovery/split_rows.hpp>

#include <ensift/io/hdf5_reader.hpp>

#include "samples/sample_form.hpp"

#include <algorithm>
#include <cmath>

namespace ensift::discovery {
namespace {

using Names = std::vector<std::string>;

constexpr Index head_rows = 4096;
constexpr Index sampled_runs = 8;
constexpr Index sampled_values = 50'000;

/// The datasets that are columns, and their length; 0 unless they are all plain vectors of numbers.
std::pair<Names, Index> plain_columns(const io::Hdf5Reader& reader) {
  Names names;
  Index rows = 0;
  for (const std::string& name : reader.datasets()) {
    const Indices shape = reader.shape(name);
    if (shape.empty()) continue;
    if (shape.size() > 1 || (rows > 0 && shape[0] != rows)) return {};
    names.push_back(name);
    rows = shape[0];
  }
  const auto is_column = [&](const std::string& name) { return reader.shape(name) == Indices{rows}; };
  return {names, std::ranges::any_of(reader.text_datasets(), is_column) ? 0 : rows};
}

/// Nothing if they are faulty: reading the whole table then gives the message, with the right row.
std::optional<Records> records_of(const io::Hdf5Reader& reader, const Names& names, const Indices& starts,
                                  Index length, const ColumnRoles& roles) {
  std::vector<io::Table> tables(1);
  tables[0].file = reader.file();
  for (const std::string& name : names) {
    io::Column& column = tables[0].columns.emplace_back();
    column.name = name;
    for (const Index start : starts) {
      std::ranges::copy(reader.read<double>(name, {start}, {length}), std::back_inserter(column.values));
    }
  }
  Names warnings;
  try {
    return make_records(tables, roles, warnings);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool is_pointwise(const Records& sample) {
  return sample.all_rates_measured() &&
         SampleForm(parallel::Communicator::self(), sample, noise_of_states(sample), {}).half_width() == 0;
}

/// Whether the sample is true to this rank's rows: none has a gap, and what seems constant is.
bool stands_for(const Records& sample, const SplitRows& rows) {
  for (Index j = 0; j < std::ssize(rows.columns); ++j) {
    const Eigen::Map<const Array> column(rows.columns[j].data(), std::ssize(rows.columns[j]));
    if (!std::isfinite(column.sum())) return false;
    if (j >= sample.samples.cols()) continue;
    const double first = sample.samples(0, j);
    if ((sample.samples.col(j).array() == first).all() && (column != first).any()) return false;
  }
  return true;
}

}  // namespace

parallel::Range SplitRows::share(const parallel::Communicator& comm, Index total) {
  const parallel::Range tiles = comm.share((total + tile - 1) / tile);
  return {std::min(tiles.begin * tile, total), std::min(tiles.end * tile, total)};
}

std::optional<Records> read_split_records(const parallel::Communicator& comm,
                                          const std::filesystem::path& file, const ColumnRoles& roles) {
  std::optional<Records> sample;
  const auto split = std::make_shared<SplitRows>();
  bool usable = false;
  comm.agree([&] {
    if (!std::filesystem::is_regular_file(file) || !io::is_hdf5(file)) return;
    const io::Hdf5Reader reader(file);
    const auto [names, total] = plain_columns(reader);
    const auto is_rate = [](const std::string& name) { return name.ends_with("_t"); };
    if (total < SplitRows::fewest || std::ranges::none_of(names, is_rate)) return;

    const Index length = std::clamp<Index>(sampled_values / std::ssize(names) / sampled_runs, 64, 512);
    Indices starts(sampled_runs);
    for (Index run = 0; run < sampled_runs; ++run) starts[run] = (total - length) * run / (sampled_runs - 1);
    sample = records_of(reader, names, starts, length, roles);
    const std::optional<Records> head = records_of(reader, names, {0}, head_rows, roles);
    if (!sample || !head || head->variables() != sample->variables() || !is_pointwise(*sample)) return;

    split->total = total;
    split->head = *head;
    Names wanted = sample->variables();
    for (const std::string& state : sample->states) wanted.push_back(state + "_t");
    const parallel::Range own = SplitRows::share(comm, total);
    for (const std::string& name : wanted) {
      // Only time can be without a name, and then no term uses it.
      split->columns.push_back(name.empty() ? std::vector<double>(own.size())
                                            : reader.read<double>(name, {own.begin}, {own.size()}));
    }
    usable = stands_for(*sample, *split);
  });
  if (comm.any(!usable) || !sample) return std::nullopt;
  sample->split = split;
  return sample;
}

}  // namespace ensift::discovery
