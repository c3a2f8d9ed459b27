#include <gtest/gtest.h>

#include <ensift/core/errors.hpp>
#include <ensift/kalman/solve.hpp>

#include "support/matrices.hpp"

namespace ensift::kalman {
namespace {

class LinearModel : public MemberwiseModel {
 public:
  explicit LinearModel(Matrix map) : a(std::move(map)) {}
  [[nodiscard]] Index parameter_count() const override { return a.cols(); }
  [[nodiscard]] Index output_count() const override { return a.rows(); }
  Vector apply(const VectorView& parameters) override { return a * parameters; }

  Matrix a;
};

struct Sizes {
  Index parameters;
  Index outputs;
  Index members;
};

/// G(u) = Au, with unequal noise so that the Gamma norm matters.
class LinearEki : public testing::TestWithParam<Sizes> {
 protected:
  /// All the members after `steps` steps.
  Matrix members_after(Index steps, const parallel::Communicator& comm = parallel::Communicator::world()) {
    State state;
    const auto method = make_method("eki", {comm, model, misfit, prior, 7}, settings);
    EXPECT_EQ(solve(comm, *method, {.steps = steps}, state), StopReason::steps);
    return gather_columns(comm, state.members().local());
  }

  static Matrix centred(const Matrix& members) { return members.colwise() - members.rowwise().mean(); }
  static Matrix outside_span(const Matrix& basis, const Matrix& vectors) {
    return vectors - basis * least_squares(basis, vectors, 1e-10);
  }

  Sizes sizes = GetParam();
  LinearModel model{test::normal_matrix(sizes.outputs, sizes.parameters, 1)};
  Vector observed = test::normal_matrix(sizes.outputs, 1, 2);
  Vector noise = Vector::LinSpaced(sizes.outputs, 0.5, 2);
  SquaredMisfit misfit{observed, noise};
  DiagonalPrior prior{Vector::Ones(sizes.parameters), Vector::LinSpaced(sizes.parameters, 1, 2)};
  Settings settings{.members = sizes.members, .momentum = {.cap = 0}};
};

TEST_P(LinearEki, StepIsTheGradientTimesTheEnsembleCovariance) {
  const Matrix u = members_after(0);
  const Matrix spread = centred(u);
  const Matrix weighted =
      noise.cwiseAbs2().cwiseInverse().asDiagonal() * ((model.a * u).colwise() - observed);
  const Matrix gradients = model.a.transpose() * weighted;
  const Matrix covariance = spread * spread.transpose() / sizes.members;
  const double step =
      1 / (0.5 + (gradients.transpose() * spread).norm() / static_cast<double>(sizes.members));
  EXPECT_LT((members_after(1) - (u - step * covariance * gradients)).norm(), 1e-12 * u.norm());
  settings.precision = Precision::single;
  EXPECT_LT((members_after(1) - (u - step * covariance * gradients)).norm(), 1e-6 * u.norm());
}

TEST_P(LinearEki, SameOnAnyNumberOfRanks) {
  settings.momentum.cap = 0.9;
  settings.noise = {.scale = 0.01, .follows_step = true};
  const Matrix alone = members_after(8, parallel::Communicator::self());
  EXPECT_LT((members_after(8) - alone).norm(), 1e-10 * alone.norm());
}

TEST_P(LinearEki, MomentumExtrapolatesByNesterovsWeight) {
  const Matrix first = members_after(1);
  const Matrix second = members_after(2);
  settings.momentum.cap = 1;
  EXPECT_LT((members_after(2) - (second + (second - first) / 4)).norm(), 1e-12 * second.norm());
}

// Both forms of the coupling, several blocks of rows, and on 3 ranks one that owns nothing.
INSTANTIATE_TEST_SUITE_P(Shapes, LinearEki,
                         testing::Values(Sizes{9, 12, 5}, Sizes{30, 3, 11}, Sizes{6, 4, 2},
                                         Sizes{400, 390, 180}, Sizes{400, 5, 180}));

using FewMembers = LinearEki;

TEST_P(FewMembers, StayInTheSpanOfTheFirstEnsemble) {
  settings.momentum.cap = 0.9;
  const Matrix first = members_after(0);
  const Matrix moved = members_after(40) - first;
  EXPECT_GT(moved.norm(), 0.1);
  EXPECT_LT(outside_span(centred(first), moved).norm(), 1e-10);
}

TEST_P(FewMembers, LeaveTheOrthogonalResidualUnchanged) {
  const auto residuals = [&](const Matrix& u) -> Matrix {
    return noise.cwiseInverse().asDiagonal() * ((model.a * u).colwise() - observed);
  };
  const Matrix first = residuals(members_after(0));
  const Matrix last = residuals(members_after(200));
  const Matrix fixed = outside_span(centred(first), first);
  EXPECT_GT(fixed.norm(), 1);
  EXPECT_LT((outside_span(centred(first), last) - fixed).norm(), 1e-10);
  EXPECT_LT((last - fixed).norm(), 0.2 * (first - fixed).norm());
}

TEST_P(FewMembers, LeaveTheSpanWithNoiseOrRefresh) {
  const Matrix first = members_after(0);
  settings.noise.scale = 0.1;
  EXPECT_GT(outside_span(centred(first), members_after(3) - first).norm(), 0.1);
  settings.refresh = 1e-3;
  const Matrix refreshed = members_after(3);
  EXPECT_GT(outside_span(centred(first), refreshed - first).norm(), 1e-3);
  EXPECT_LT(centred(refreshed).cwiseAbs().maxCoeff(), 1e-2);
}

TEST_P(FewMembers, StopAtTheFirstLimitAndResumeToTheSameBits) {
  settings.momentum.cap = 0.9;
  settings.noise.scale = 0.1;
  const auto comm = parallel::Communicator::world();
  const auto method = [&] { return make_method("eki", {comm, model, misfit, prior, 7}, settings); };
  State state;
  EXPECT_EQ(solve(comm, *method(), {.evaluations = 4 * sizes.members - 1}, state), StopReason::evaluations);
  EXPECT_EQ(state.step, 3);
  const Observer last_rank_stops = [&](State& now) { return now.step < 5 || comm.rank() + 1 < comm.size(); };
  EXPECT_EQ(solve(comm, *method(), {}, state, last_rank_stops), StopReason::requested);
  EXPECT_EQ(solve(comm, *method(), {.seconds = 1e-9}, state), StopReason::seconds);
  EXPECT_EQ(state.history.at("loss").size(), 5);
  EXPECT_EQ(gather_columns(comm, state.members().local()), members_after(5));
}

TEST_P(FewMembers, ReportDivergence) {
  model.a(0, 0) = std::numeric_limits<double>::infinity();
  EXPECT_THROW(members_after(2), SolveError);
}

INSTANTIATE_TEST_SUITE_P(Shapes, FewMembers, testing::Values(Sizes{9, 12, 5}, Sizes{6, 4, 2}));

}  // namespace
}  // namespace ensift::kalman
