#include "features.hpp"

#include <ensift/core/random.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace ensift::tasks {
namespace {

/// Points with more axes than `most_axes` keep their `principal_axes` widest directions.
constexpr Index most_axes = 64;
constexpr Index principal_axes = 50;
constexpr Index most_categories = 100;

/// A column's part of a point. A missing cell lies at zero: the numbers' mean, or amid the categories.
struct Feature {
  const io::Column* column = nullptr;
  double mean = 0;
  double deviation = 0;
  double range = 0;
  /// For text: each category's axis, or -1 for a rare one.
  Indices axis_of_category{};

  [[nodiscard]] bool is_text() const { return column->kind == io::Column::Kind::text; }
  [[nodiscard]] Index axes() const {
    return is_text() ? std::min(std::ssize(axis_of_category), most_categories) : 1;
  }
};

Feature measure_numbers(const io::Column& column) {
  // Sums are taken about the first value, as the mean may be far larger than the deviation.
  const auto first = std::ranges::find_if(column.values, [](double value) { return !std::isnan(value); });
  if (first == column.values.end()) return {.column = &column};
  double count = 0;
  double sum = 0;
  double squares = 0;
  double low = 0;
  double high = 0;
  for (const double value : column.values) {
    if (std::isnan(value)) continue;
    const double offset = value - *first;
    ++count;
    sum += offset;
    squares += offset * offset;
    low = std::min(low, offset);
    high = std::max(high, offset);
  }
  return {.column = &column,
          .mean = *first + sum / count,
          .deviation = std::sqrt((squares - sum * sum / count) / count),
          .range = high - low};
}

Feature measure_text(const io::Column& column) {
  std::vector<double> counts(column.categories.size());
  for (const double value : column.values) {
    if (!std::isnan(value)) ++counts[static_cast<Index>(value)];
  }
  Indices order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index category) { return counts[category]; });
  Feature feature{.column = &column,
                  .range = counts.size() > 1 ? 1.0 : 0.0,
                  .axis_of_category = Indices(counts.size(), -1)};
  for (Index axis = 0; axis < feature.axes(); ++axis) feature.axis_of_category[order[axis]] = axis;
  return feature;
}

/// Whether the column only tells the rows apart: names that hardly repeat, or a running number.
bool is_identifier(const io::Column& column) {
  const std::vector<double>& values = column.values;
  if (values.size() < 10) return false;
  if (column.kind == io::Column::Kind::text) return 10 * column.categories.size() > 9 * values.size();
  return std::ranges::adjacent_find(values, [](double one, double next) { return next != one + 1; }) ==
         values.end();
}

/// Whether the numbers are many and mostly of one range, as pixels, spectra and embeddings are. Scaling each
/// to unit variance would there blow up those that hold little but noise.
bool share_units(const std::vector<Feature*>& numbers) {
  double widest = 0;
  for (const Feature* feature : numbers) widest = std::max(widest, feature->range);
  const auto alike =
      std::ranges::count_if(numbers, [&](const Feature* one) { return 4 * one->range >= widest; });
  return numbers.size() >= 32 && 4 * alike >= 3 * std::ssize(numbers);
}

void choose_scales(std::vector<Feature>& features, const io::Deck& deck) {
  std::vector<Feature*> numbers;
  double variance = 0;
  for (Feature& feature : features) {
    if (feature.is_text()) continue;
    numbers.push_back(&feature);
    variance += feature.deviation * feature.deviation;
  }
  const std::string scale = deck.choice("graph.scale", {"auto", "each", "common"});
  if (scale == "each" || (scale == "auto" && !share_units(numbers))) return;
  for (Feature* feature : numbers)
    feature->deviation = std::sqrt(variance / static_cast<double>(numbers.size()));
}

/// The points of `count` rows, `stride` apart from `first` on, one a row of the result.
Matrix encode(const std::vector<Feature>& features, Index axes, Index first, Index count, Index stride = 1) {
  Matrix points = Matrix::Zero(count, axes);
  Index axis = 0;
  for (const Feature& feature : features) {
    const double* values = &feature.column->values[first];
    for (Index i = 0; i < count; ++i) {
      const double value = values[i * stride];
      if (std::isnan(value)) continue;
      if (!feature.is_text()) {
        points(i, axis) = (value - feature.mean) / feature.deviation;
      } else if (const Index own = feature.axis_of_category[static_cast<Index>(value)]; own >= 0) {
        // Two categories lie as far apart as +1 and -1.
        points.row(i)
            .segment(axis, feature.axes())
            .setConstant(-std::numbers::sqrt2 / static_cast<double>(feature.axes()));
        points(i, axis + own) += std::numbers::sqrt2;
      }
    }
    axis += feature.axes();
  }
  return points;
}

/// The directions in which the rows of `sample` vary most, by subspace iteration.
Matrix widest_directions(Matrix sample) {
  sample.rowwise() -= sample.colwise().mean().eval();
  Matrix directions(sample.cols(), most_axes);
  for (Index i = 0; i < directions.size(); ++i) directions(i) = RandomStream{}.normal(i);
  for (int round = 0; round < 6; ++round) directions = svd(sample.transpose() * (sample * directions)).u;
  return directions.leftCols(principal_axes);
}

}  // namespace

Matrix row_points(const io::Table& table, std::string_view labels, const io::Deck& deck,
                  std::vector<std::string>& warnings) {
  std::vector<const io::Column*> ignored{&table.column(labels)};
  for (const std::string& name : deck.words("data.ignore")) ignored.push_back(&table.column(name));
  std::vector<Feature> features;
  Index axes = 0;
  for (const io::Column& column : table.columns) {
    if (std::ranges::count(ignored, &column) > 0) continue;
    if (table.columns.size() > ignored.size() + 1 && is_identifier(column)) {
      warnings.push_back(
          fmt::format("column '{}' only names or numbers the rows, and is left out", column.name));
      continue;
    }
    Feature feature = column.kind == io::Column::Kind::text ? measure_text(column) : measure_numbers(column);
    if (feature.range == 0) continue;
    if (!feature.is_text() && !std::isnormal(feature.deviation)) {
      throw InputError("{}: the numbers in column '{}' are too large or too small to square",
                       table.file.string(), column.name);
    }
    axes += feature.axes();
    features.push_back(std::move(feature));
  }
  if (features.empty()) {
    throw InputError("{}: no column besides '{}' tells the rows apart", table.file.string(), labels);
  }
  choose_scales(features, deck);

  const Index rows = table.rows();
  if (axes <= most_axes) return encode(features, axes, 0, rows).transpose();
  const Index stride = 1 + rows * axes / 8'000'000;
  const Matrix directions =
      widest_directions(encode(features, axes, 0, (rows + stride - 1) / stride, stride));
  Matrix points(principal_axes, rows);
  for (Index first = 0; first < rows; first += 512) {
    const Index count = std::min<Index>(512, rows - first);
    points.middleCols(first, count) = (encode(features, axes, first, count) * directions).transpose();
  }
  // Equal rows must stay equal points, although the product rounds by a row's place in its block.
  return points.cast<float>().cast<double>();
}

}  // namespace ensift::tasks
