// The ensemble smoother with multiple data assimilation (Emerick and Reynolds, 2013): a fixed number of
// updates, here with weights that double, so that the first steps are the gentlest.
#include <cmath>

#include "tempering.hpp"

namespace ensift::kalman {
namespace {

class Esmda : public Tempering {
 public:
  using Tempering::Tempering;

 protected:
  [[nodiscard]] double weight(const Vector& /*misfits*/, double remaining, Index step) const override {
    // h + 2h + 4h + ... over the steps that are left = remaining
    const Index left = std::max<Index>(problem().settings.assimilations - step, 1);
    return remaining / (std::exp2(static_cast<double>(left)) - 1);
  }
};

}  // namespace

std::unique_ptr<InversionMethod> make_esmda(const Inversion& problem) {
  return std::make_unique<Esmda>(problem);
}

}  // namespace ensift::kalman
