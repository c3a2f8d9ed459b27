#include <ensift/models/dynamics.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ensift::models {

Signal::Signal(std::string name, Vector times, Vector values)
    : name_(std::move(name)), times_(std::move(times)), values_(std::move(values)), slopes_(times_.size()) {
  const Index last = times_.size() - 1;
  const auto chord = [&](Index i) {
    i = std::clamp<Index>(i, 0, last - 1);
    return (values_(i + 1) - values_(i)) / (times_(i + 1) - times_(i));
  };
  for (Index i = 0; i <= last && last > 0; ++i) {
    // Each side's chord counts for as much as the other side bends.
    const double left = std::abs(chord(i + 1) - chord(i));
    const double right = std::abs(chord(i - 1) - chord(i - 2));
    const double share = left + right > 0 ? left / (left + right) : 0.5;
    slopes_(i) = share * chord(i - 1) + (1 - share) * chord(i);
  }
}

double Signal::at(double time) const {
  const Index i = std::upper_bound(times_.begin(), times_.end(), time) - times_.begin() - 1;
  if (i < 0 || i + 1 == times_.size()) return values_(std::max<Index>(i, 0));
  const double step = times_(i + 1) - times_(i);
  const double s = (time - times_(i)) / step;
  return values_(i) + s * s * (3 - 2 * s) * (values_(i + 1) - values_(i)) +
         step * s * (1 - s) * ((1 - s) * slopes_(i) - s * slopes_(i + 1));
}

}  // namespace ensift::models
