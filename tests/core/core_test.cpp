#include <gtest/gtest.h>

#include <ensift/core/dense.hpp>
#include <ensift/core/errors.hpp>
#include <ensift/core/random.hpp>

#include "support/matrices.hpp"

namespace ensift {
namespace {

TEST(NearestName, PicksTheLeastEditDistance) {
  EXPECT_EQ(nearest_name("memebrs", {"batch", "members", "method"}), "members");
  EXPECT_EQ(nearest_name("x", {}), "");
}

TEST(RandomStream, MatchesPhiloxKnownAnswer) {
  const std::array<std::uint32_t, 4> published = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
  EXPECT_EQ(RandomStream{}.bits(0), published);
}

TEST(RandomStream, NormalDrawsHaveTheRightMoments) {
  const Array draws = test::normal_matrix(100000, 1, 3);
  EXPECT_NEAR(draws.mean(), 0, 0.015);
  EXPECT_NEAR(draws.square().mean(), 1, 0.02);
  EXPECT_NEAR(draws.square().square().mean(), 3, 0.15);
}

TEST(RandomStream, PermutationHoldsEveryItemOnce) {
  Indices order = RandomStream{.seed = 1}.permutation(50);
  EXPECT_FALSE(std::ranges::is_sorted(order));
  std::ranges::sort(order);
  for (Index i = 0; i < 50; ++i) EXPECT_EQ(order[i], i);
}

TEST(Dense, FactorsReproduceTallAndWideMatrices) {
  for (const Index rows : {0, 3, 90}) {
    const Matrix a = test::normal_matrix(rows, 40, 1);
    EXPECT_LT((gram(triangular_factor(a)) - a.transpose() * a).norm(), 1e-10);
    const auto [u, values, v] = svd(a);
    EXPECT_LT((u * values.asDiagonal() * v.transpose() - a).norm(), 1e-10);
  }
}

TEST(Dense, SolvesPositiveDefiniteSystems) {
  const Matrix a = gram(test::normal_matrix(20, 5, 2));
  const Matrix b = test::normal_matrix(5, 2, 3);
  const Matrix r = cholesky(a).value();
  EXPECT_LT((a * solve_upper(r, solve_upper_transposed(r, b)) - b).norm(), 1e-12);
  EXPECT_FALSE(cholesky(-a));
  const auto [values, vectors] = symmetric_eigen(a);
  EXPECT_LT((a * vectors - vectors * values.asDiagonal()).norm(), 1e-11);
}

TEST(Dense, LeastSquaresSharesWeightBetweenTwins) {
  const Matrix column = test::normal_matrix(10, 1, 4);
  const Matrix x = least_squares(column.replicate(1, 2), 4 * column);
  EXPECT_NEAR(x(0), 2, 1e-12);
  EXPECT_NEAR(x(1), 2, 1e-12);
}

}  // namespace
}  // namespace ensift
