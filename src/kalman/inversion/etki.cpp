// Ensemble transform Kalman inversion: the square-root update of Bishop, Etherton and Majumdar (2001), which
// draws no random numbers, under data-misfit step control.
#include <ensift/kalman/update.hpp>

#include "tempering.hpp"

namespace ensift::kalman {
namespace {

class Etki : public Tempering {
 public:
  using Tempering::Tempering;

 protected:
  void update(Ensemble& members, Ensemble residuals, double weight, Index /*step*/) const override {
    transform_update(members, std::move(residuals), weight);
  }
};

}  // namespace

std::unique_ptr<InversionMethod> make_etki(const Inversion& problem) {
  return std::make_unique<Etki>(problem);
}

}  // namespace ensift::kalman
