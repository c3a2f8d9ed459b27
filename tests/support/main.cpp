#include <gtest/gtest.h>

#include <ensift/parallel/session.hpp>

int main(int argc, char** argv) {
  const ensift::parallel::Session session;
  const auto world = ensift::parallel::Communicator::world();
  // The other ranks print their failures only.
  GTEST_FLAG_SET(brief, !world.is_root());
  testing::InitGoogleTest(&argc, argv);
  return world.max(RUN_ALL_TESTS());
}
