#include <gtest/gtest.h>

#include <ensift/kalman/calibration.hpp>
#include <ensift/kalman/update.hpp>

#include <cmath>

#include "layouts.hpp"
#include "support/matrices.hpp"

namespace ensift::kalman {
namespace {

using test::normal_matrix;

parallel::Communicator world() { return parallel::Communicator::world(); }

/// G(u), which may depend on the member's number too.
class Function : public ForwardModel {
 public:
  using Map = std::function<Vector(const Vector& u, Index member)>;
  Function(Index parameters, Index outputs, Map map)
      : parameters_(parameters), outputs_(outputs), map_(std::move(map)) {}

  [[nodiscard]] Index parameter_count() const override { return parameters_; }
  [[nodiscard]] Index output_count() const override { return outputs_; }
  Ensemble evaluate(const Ensemble& members) override {
    Ensemble outputs(members.comm(), members.blocks(), outputs_);
    for (Index j = 0; j < members.local().cols(); ++j) {
      outputs.local().col(j) = map_(members.local().col(j), members.owned().begin + j);
    }
    return outputs;
  }

 private:
  Index parameters_;
  Index outputs_;
  Map map_;
};

/// G(u) = Au with a standard normal prior and unit noise.
struct Linear {
  explicit Linear(const Matrix& matrix)
      : a(matrix),
        y(a * normal_matrix(a.cols(), 1, 2) + normal_matrix(a.rows(), 1, 3)),
        covariance(least_squares(gram(a) + Matrix::Identity(a.cols(), a.cols()),
                                 Matrix::Identity(a.cols(), a.cols()))),
        mean(covariance * a.transpose() * y),
        sd(covariance.diagonal().cwiseSqrt()) {}
  Linear(Index outputs, Index parameters) : Linear(normal_matrix(outputs, parameters, 1)) {}

  /// `spoil` may change a member's outputs.
  [[nodiscard]] Posterior fit(const CalibrationSettings& settings,
                              const std::function<void(Vector&, const Vector&, Index)>& spoil = {}) const {
    Function model(a.cols(), a.rows(), [&](const Vector& u, Index member) {
      Vector outputs = a * u;
      if (spoil) spoil(outputs, u, member);
      return outputs;
    });
    return calibrate(world(), model, {{"u", std::vector(a.cols(), Belief::prior(0, 1)), true}},
                     {.values = y, .sd = Vector::Ones(y.size())}, settings);
  }

  void expect_near(const Posterior& found, double of_mean, double of_sd) const {
    EXPECT_LT((found.value - mean).cwiseQuotient(sd).lpNorm<Eigen::Infinity>(), of_mean);
    EXPECT_LT((found.sd.array() / sd.array() - 1).abs().maxCoeff(), of_sd);
  }

  Matrix a;
  Vector y;
  Matrix covariance;
  Vector mean;
  Vector sd;
};

bool says(const Posterior& posterior, std::string_view words) {
  return std::ranges::any_of(posterior.warnings,
                             [&](const std::string& text) { return text.find(words) != std::string::npos; });
}

template <class Work>
std::string error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// A number in 0 .. 1 that jumps about with u.
double scrambled(const Vector& u) {
  return RandomStream{.seed = std::hash<float>()(static_cast<float>(u.sum()))}.uniform(0);
}

TEST(Calibration, TheDefaultGivesTheExactLinearPosterior) {
  for (const Linear& problem : {Linear(4, 3), Linear(5, 30), Linear(300, 1)}) {
    const Posterior found = problem.fit({});
    problem.expect_near(found, 1e-6, 1e-6);
    EXPECT_TRUE(found.warnings.empty());
    EXPECT_LT((mean(found.ensemble) - problem.mean).norm(), 1e-6);
    EXPECT_LT((row_deviations(found.ensemble).array() / problem.sd.array() - 1).abs().maxCoeff(), 0.3);
    const Vector fitted_sd = (problem.a * problem.covariance * problem.a.transpose()).diagonal().cwiseSqrt();
    EXPECT_TRUE(found.fitted_sd.isApprox(fitted_sd, 1e-6));
  }
}

TEST(Calibration, EveryMethodFindsTheLinearPosterior) {
  for (const Linear& problem : {Linear(4, 3), Linear(400, 3)}) {
    for (const char* method : {"eki", "etki", "esmda", "uki", "eks"}) {
      SCOPED_TRACE(method);
      problem.expect_near(problem.fit({.method = method, .members = 300}), 0.3, 0.2);
    }
  }
}

TEST(Calibration, EveryMethodSurvivesATenthOfItsRunsFailing) {
  const Linear problem(4, 3);
  for (const char* method : {"auto", "eki", "etki", "esmda", "uki", "eks"}) {
    SCOPED_TRACE(method);
    const Posterior found =
        problem.fit({.method = method, .members = 400}, [](Vector& outputs, const Vector& u, Index) {
          if (scrambled(u) < 0.1) outputs.setConstant(scrambled(u) < 0.05 ? 1e22 : std::nan(""));
        });
    problem.expect_near(found, 0.3, 0.2);
    EXPECT_EQ(found.failed_runs > 0, says(found, "runs failed"));
  }
}

TEST(Calibration, StopsWhenAllRunsOrAllButOneFail) {
  for (const char* method : {"auto", "esmda"}) {
    for (const Index survivors : {0, 1}) {
      const std::string message = error_of([&] {
        return Linear(4, 3).fit({.method = method, .members = 20},
                                [&](Vector& outputs, const Vector&, Index member) {
                                  if (member >= survivors) outputs.setConstant(std::nan(""));
                                });
      });
      EXPECT_EQ(message, fmt::format("{} of 20 runs of the model failed", 20 - survivors));
    }
  }
}

TEST(Calibration, FillsInWhenEveryMemberLacksOneOutput) {
  const Linear problem(50, 3);
  for (const std::string method : {"auto", "esmda"}) {
    const Posterior found =
        problem.fit({.method = method, .members = 20},
                    [](Vector& outputs, const Vector&, Index member) { outputs[member] = std::nan(""); });
    EXPECT_TRUE(says(found, "filled in"));
    EXPECT_TRUE(found.ensemble.local().allFinite() && found.fitted.allFinite() &&
                found.fitted_sd.allFinite());
    problem.expect_near(found, method == "auto" ? 0.01 : 1.5, method == "auto" ? 0.01 : 0.6);
  }
}

TEST(Calibration, SetsAsideAMemberWithOneHugeOutput) {
  const Linear problem(4, 3);
  for (const std::string method : {"auto", "esmda"}) {
    for (const Index wild : {0, 2}) {
      const Posterior found = problem.fit({.method = method, .members = method == "auto" ? 20 : 200},
                                          [&](Vector& outputs, const Vector&, Index member) {
                                            if (member == wild) outputs[1] = 1e19;
                                          });
      EXPECT_TRUE(says(found, "far beyond"));
      problem.expect_near(found, method == "auto" ? 0.05 : 0.4, method == "auto" ? 0.01 : 0.25);
    }
  }
}

TEST(Calibration, SaysWhenTheModelIgnoresItsParameters) {
  for (const std::string& method : calibration_methods()) {
    const std::string message = error_of([&] {
      return Linear(4, 3).fit({.method = method, .members = 20},
                              [](Vector& outputs, const Vector&, Index) { outputs.setConstant(0.7); });
    });
    EXPECT_NE(message.find("outputs do not vary"), std::string::npos) << method;
  }
}

TEST(Calibration, FewMembersGiveNoFalseCertainty) {
  const Linear problem(Matrix::Identity(200, 200));
  problem.expect_near(problem.fit({.members = 10}), 1e-6, 1e-6);
  EXPECT_TRUE(says(problem.fit({.method = "esmda", .members = 10}), "collapses"));

  const Posterior found = problem.fit({.method = "subspace", .members = 10});
  const double error = (found.value - normal_matrix(200, 1, 2)).norm();
  EXPECT_GT(found.sd.norm(), 0.8 * error);
  EXPECT_LT(found.sd.norm(), 1.5 * error);
}

TEST(Calibration, ManyUnknownsReachTheNoiseInFewerRunsThanUnknowns) {
  const Linear problem(normal_matrix(30, 800, 1) / 3);
  const Posterior found = problem.fit({});
  EXPECT_LE(found.misfit, 1);
  EXPECT_LT(found.evaluations, 150);
  const Vector errors = (found.value - normal_matrix(800, 1, 2)).cwiseQuotient(found.sd);
  EXPECT_NEAR(errors.norm() / std::sqrt(800), 1, 0.35);
}

TEST(Calibration, CopesWithRoundedOutputs) {
  const Linear problem(40, 3);
  const Posterior found = problem.fit(
      {}, [](Vector& outputs, const Vector&, Index) { outputs = (100 * outputs).array().round() / 100; });
  problem.expect_near(found, 0.05, 0.02);
}

TEST(Calibration, WeighsCorrelatedNoise) {
  const Linear problem(6, 3);
  const Matrix root = normal_matrix(6, 6, 9) + 3 * Matrix::Identity(6, 6);
  Function model(3, 6, [&](const Vector& u, Index) -> Vector { return root * problem.a * u; });
  const auto fit = [&](const Matrix& covariance) {
    return calibrate(world(), model, {{"u", std::vector(3, Belief::prior(0, 1)), true}},
                     {.values = root * problem.y, .covariance = covariance});
  };
  problem.expect_near(fit(root * root.transpose()), 1e-6, 1e-6);
  EXPECT_NE(error_of([&] { return fit(gram(normal_matrix(5, 6, 1))); }).find("covariance is singular"),
            std::string::npos);
}

TEST(Calibration, SaysWhenAParameterPressesOnItsBound) {
  const Matrix a = normal_matrix(4, 3, 1);
  Function model(3, 4, [&](const Vector& u, Index) -> Vector { return a * u; });
  for (const Belief& bounded : {Belief::guess(0.5, {0, 1}), Belief::prior(0.5, 0.2, {0, 1})}) {
    for (const double truth : {2.0, 0.6}) {
      const Posterior found =
          calibrate(world(), model, {{"a", {bounded}}, {"b", std::vector(2, Belief::prior(0, 1)), true}},
                    {.values = a.col(0) * truth, .sd = Vector::Constant(4, 0.1)});
      EXPECT_EQ(says(found, "a presses on its upper bound"), truth > 1);
      EXPECT_FALSE(says(found, "converged"));
      EXPECT_NEAR(found.value[0], std::min(truth, 1.0), 0.1);
      EXPECT_LE(gather_columns(world(), found.ensemble.local()).row(0).maxCoeff(), 1);
    }
  }
}

TEST(Calibration, NamesParametersThatCannotBeToldApart) {
  const Array x = Array::LinSpaced(20, 0, 1);
  Function model(3, 20, [&](const Vector& u, Index) -> Vector { return u[0] * u[1] * x + u[2]; });
  const Posterior found = calibrate(
      world(), model, {{"a", {Belief::guess(1)}}, {"b", {Belief::guess(3)}}, {"c", {Belief::guess(0)}}},
      {.values = (6 * x + 1).matrix() + 0.01 * normal_matrix(20, 1, 1)});
  EXPECT_TRUE(says(found, "cannot determine a, b:"));
  EXPECT_NEAR(found.value[0] * found.value[1], 6, 0.03);
  EXPECT_TRUE(std::isinf(found.sd[0]) && found.sd[2] < 0.01);
}

TEST(Belief, BoundedPriorsHaveTheirStatedMoments) {
  const double none = Bounds{}.upper;
  for (const auto& [wanted, bounds] : std::vector<std::pair<Moments, Bounds>>{
           {{1.8e-4, 6e-5}, {0, 1e-3}}, {{-5, 1}, {-none, 0}}, {{3, 4}, {1, none}}, {{0.5, 0.4}, {0, 1}}}) {
    const Belief belief = Belief::prior(wanted.mean, wanted.sd, bounds);
    const Array draws =
        normal_matrix(100'000, 1, 5).unaryExpr([&](double theta) { return belief.value(theta); });
    EXPECT_NEAR(draws.mean(), wanted.mean, 0.02 * wanted.sd);
    EXPECT_NEAR(std::sqrt((draws - draws.mean()).square().mean()), wanted.sd, 0.06 * wanted.sd);
    EXPECT_NEAR(belief.moments({0, 1}).sd, wanted.sd, 1e-6 * wanted.sd);
    EXPECT_TRUE(draws.minCoeff() >= bounds.lower && draws.maxCoeff() <= bounds.upper);
  }
  EXPECT_NE(error_of([] { return Belief::prior(0.5, 0.5, {0, 1}); }).find("impossible"), std::string::npos);
}

TEST(Update, TheTransformGivesTheKalmanMeanAndCovarianceInEitherSpace) {
  for (const Index outputs : {4, 30}) {
    const Matrix u = normal_matrix(5, 12, 1);
    const Matrix r = normal_matrix(outputs, 12, 2);
    Ensemble members = ensemble_of(world(), u);
    transform_update(members, ensemble_of(world(), r), 0.7);

    const Matrix x = (u.colwise() - u.rowwise().mean()) / std::sqrt(11);
    const Matrix y = (r.colwise() - r.rowwise().mean()) / std::sqrt(11);
    const Matrix gain =
        least_squares(y * y.transpose() + Matrix::Identity(outputs, outputs) / 0.7, y * x.transpose())
            .transpose();
    EXPECT_TRUE(mean(members).isApprox(u.rowwise().mean() - gain * r.rowwise().mean(), 1e-10));
    EXPECT_TRUE(
        (outer_products(world(), deviations(members)) / 11).isApprox((x - gain * y) * x.transpose(), 1e-10));
  }
}

TEST(Update, LocalisationRescuesASmallEnsemble) {
  for (const Index size : {30, 120}) {
    const Linear problem(3 * Matrix::Identity(size, size));
    const Posterior plain = problem.fit({.method = "esmda", .members = 40});
    const Posterior local = problem.fit({.method = "esmda", .members = 40, .localise = true});
    EXPECT_LT((local.value - problem.mean).norm(), 0.7 * (plain.value - problem.mean).norm());
    EXPECT_GT(local.sd.mean(), plain.sd.mean());
  }
}

TEST(Update, InflationWidensTheEnsemble) {
  const Linear problem(4, 3);
  EXPECT_GT(problem.fit({.method = "etki", .inflation = 1.2}).sd.norm(),
            1.1 * problem.fit({.method = "etki"}).sd.norm());
}

}  // namespace
}  // namespace ensift::kalman
