#include <gtest/gtest.h>

#include <ensift/models/dynamics.hpp>
#include <ensift/symbolic/text.hpp>

#include <cmath>
#include <numbers>

namespace ensift::models {
namespace {

using symbolic::parse;

TEST(Signal, FollowsSmoothSamplesAndDoesNotRingAtAJump) {
  const Vector times = Vector::LinSpaced(101, 0, 5);
  const Signal wave("f", times, times.array().sin());
  const Signal jump("f", times, (times.array() > 2.51).cast<double>());
  for (const double t : Vector(Vector::LinSpaced(333, 0.2, 4.8))) {
    EXPECT_NEAR(wave.at(t), std::sin(t), 2e-5);
    EXPECT_NEAR(jump.at(t), 0.5, 0.5);
  }
  EXPECT_EQ(jump.at(9), 1);
}

TEST(SimulateOde, IsAccurateInAnyUnitsWithExplicitTime) {
  for (const double unit : {1e-12, 1.0, 1e12}) {
    const System system{{"x", "v"}, {parse("v"), unit * parse("t") - parse("x")}};
    const Vector times = Vector::LinSpaced(7, 0, 30);
    const Trajectory found = simulate_ode(system, Eigen::Vector2d(unit, unit), times);
    ASSERT_EQ(found.ending.problem, "");
    EXPECT_FALSE(found.ending.stiff);
    EXPECT_LT((found.states.col(0).array() / unit - times.array().cos() - times.array()).abs().maxCoeff(),
              1e-6);
  }
}

TEST(SimulateOde, TurnsImplicitWhenStiff) {
  const System system{{"x"}, {parse("-1e7*(x - cos(t)) - sin(t)")}};
  const Trajectory found = simulate_ode(system, Vector::Zero(1), Eigen::Vector2d(0, 2), 1e-6);
  ASSERT_EQ(found.states.rows(), 2);
  EXPECT_TRUE(found.ending.stiff);
  EXPECT_NEAR(found.states(1, 0), std::cos(2), 1e-5);
  EXPECT_LT(found.ending.steps, 20000);
}

TEST(Integrate, DampsAndMovesAWaveOnAStiffGrid) {
  const auto axis = [](char letter, Index count) {
    return PeriodicAxis{letter, Vector::LinSpaced(count + 1, 0, 2 * std::numbers::pi).head(count)};
  };
  const System system{{"u"}, {parse("-u_xxxx + 0.5*u_xy - u_y")}, "t", {}, {axis('x', 48), axis('y', 20)}};
  parallel::BlockVector state(parallel::Communicator::world(), system.points());
  const Array phase = system.coordinates(state.owned()).rowwise().sum();
  state.local() = phase.sin().transpose();
  const Ending ending = integrate(system, state, Eigen::Vector2d(0, 1), 1e-5, [](Index, const auto&) {});
  EXPECT_TRUE(ending.stiff);
  EXPECT_LT((state.local().transpose().array() - std::exp(-1.5) * (phase - 1).sin()).abs().maxCoeff(), 1e-4);
}

}  // namespace
}  // namespace ensift::models
