#include <gtest/gtest.h>

#include <ensift/models/ode_lanes.hpp>
#include <ensift/symbolic/text.hpp>

#include <cmath>

namespace ensift::models {
namespace {

using symbolic::parse;

Matrix integrated(const OdeSystem& system, const Matrix& states, const Matrix& constants,
                  const std::vector<double>& times) {
  OdeLanes lanes(system);
  lanes.start(states, constants);
  for (std::size_t k = 1; k < times.size(); ++k) {
    lanes.advance(Vector::Constant(states.rows(), times[k - 1]), Vector::Constant(states.rows(), times[k]));
  }
  return lanes.states();
}

TEST(OdeLanes, EachCopyIsAccurateAndIndependentOfTheOthers) {
  const OdeSystem spring{{"x", "v"}, {parse("v"), parse("-w^2*x")}, {"w"}};
  const Array frequencies = Array::LinSpaced(13, 0.5, 9);
  const Matrix starts = Eigen::RowVector2d(1, 0).replicate(13, 1);
  const Matrix ends = integrated(spring, starts, frequencies, {0, 0, 0.3, 2});
  EXPECT_LT((ends.col(0).array() - (2 * frequencies).cos()).abs().maxCoeff(), 1e-6);
  EXPECT_TRUE(
      integrated(spring, starts.row(3), frequencies.row(3), {0, 0, 0.3, 2}).isApprox(ends.row(3), 1e-14));
}

TEST(OdeLanes, ACopyThatBlowsUpBecomesNaNAlone) {
  const Matrix ends = integrated({{"x"}, {parse("x^2")}}, Eigen::Vector2d(1, 0.1), Matrix(2, 0), {0, 2, 4});
  EXPECT_TRUE(std::isnan(ends(0)));
  EXPECT_NEAR(ends(1), 1.0 / 6, 1e-8);
}

TEST(OdeLanes, SolvesRobertsonsStiffReactions) {
  const OdeSystem reactions{
      {"a", "b", "c"}, {parse("-0.04*a + 1e4*b*c"), parse("0.04*a - 1e4*b*c - 3e7*b^2"), parse("3e7*b^2")}};
  const Matrix ends = integrated(reactions, Eigen::RowVector3d(1, 0, 0), Matrix(1, 0), {0, 4, 40});
  EXPECT_NEAR(ends(0), 0.7158271, 1e-6);
  EXPECT_NEAR(ends(1), 9.185535e-6, 1e-11);
}

TEST(OdeLanes, FollowsTimeAndInputs) {
  OdeLanes lanes({{"x", "y"}, {parse("cos(t)"), parse("u")}, {}, {"u"}});
  lanes.start(Matrix::Zero(2, 2), Matrix(2, 0));
  lanes.force(Eigen::Vector2d(0, 1), Eigen::Vector2d(2.25, 1), Eigen::Vector2d(9, 1));
  lanes.advance(Eigen::Vector2d(0, 1), Eigen::Vector2d(3, 2));
  EXPECT_TRUE(lanes.states().isApprox(
      (Matrix(2, 2) << std::sin(3), 9, std::sin(2) - std::sin(1), 1).finished(), 1e-7));
}

}  // namespace
}  // namespace ensift::models
