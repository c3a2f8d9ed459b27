#include <gtest/gtest.h>

#include <ensift/io/result.hpp>

#include "support/scratch.hpp"

#include <sys/resource.h>

#include <csignal>
#include <numeric>

namespace ensift::io {
namespace {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;

class Result : public testing::Test {
 protected:
  [[nodiscard]] ResultPlace place(std::optional<Path> requested = {},
                                  const std::vector<Path>& inputs = {}) const {
    return {world, std::move(requested), scratch.folder() / "run", inputs};
  }
  [[nodiscard]] Path write(const ResultPlace& where, std::string_view command = "train") const {
    return ResultWriter(world, where, command, Deck(), 0).commit();
  }
  [[nodiscard]] Index file_count() const {
    world.barrier();
    return world.max<Index>(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}));
  }

  parallel::Communicator world = parallel::Communicator::world();
  test::Scratch scratch;
};

TEST_F(Result, HoldsWhatWasWritten) {
  ResultWriter writer(world, place(), "train", Deck::parse("a = 1", "d.toml"), 7);
  writer.write_number("history/loss", 0.5);
  writer.write_texts("names", {"Höhe", "", "x"});
  writer.write_texts("no_names", {});
  writer.write_matrix("matrix", Matrix{{1, 2, 3}, {4, 5, 6}});
  writer.write_array<float>("nothing", {});
  // Two rows, so that a third rank has none.
  std::vector<Index> rows(3 * world.share(2).size());
  std::iota(rows.begin(), rows.end(), 3 * world.share(2).begin);
  writer.write_rows<Index>("rows", rows, {3});
  const Path file = writer.commit();

  EXPECT_LT(file_size(file), 20000);
  const Hdf5Reader result = open_result(file, {"train"});
  EXPECT_EQ(result.read<Index>("seed"), Indices{7});
  EXPECT_EQ(result.text("deck"), "a = 1\n");
  EXPECT_EQ(result.read<double>("history/loss"), std::vector{0.5});
  EXPECT_EQ(result.texts("names"), (Words{"Höhe", "", "x"}));
  EXPECT_TRUE(result.texts("no_names").empty());
  EXPECT_EQ(result.read<Index>("matrix", {0, 1}, {2, 2}), (Indices{2, 3, 5, 6}));
  EXPECT_EQ(result.shape("nothing"), Indices{0});
  EXPECT_EQ(result.read<Index>("rows"), (Indices{0, 1, 2, 3, 4, 5}));
  EXPECT_FALSE(result.has("history/absent/deeper"));
  EXPECT_REFUSED(result.read<Index>("history/loss"), "must hold whole numbers");
  EXPECT_REFUSED(open_result(file, {"discover"}), "is a result of 'train', but one of 'discover' is needed");
}

TEST_F(Result, RunsAtOnceTakeDifferentNames) {
  const auto self = parallel::Communicator::self();
  const ResultPlace same(self, {}, scratch.folder() / "run", {});
  ResultWriter writer(self, same, "train", Deck(), world.rank());
  world.barrier();
  const Path file = writer.commit();
  EXPECT_EQ(file_count(), world.size());
  EXPECT_EQ(Hdf5Reader(file).read<Index>("seed"), Indices{world.rank()});
  EXPECT_EQ(write(place()).filename(), fmt::format("run.result-{}.h5", world.size() + 1));
}

TEST_F(Result, ReplacesOnlyAnEarlierResult) {
  const Path earlier = write(place(scratch.folder() / "at 12:30.h5"));
  EXPECT_EQ(Hdf5Reader(write(place(earlier), "label")).text("command"), "label");
  EXPECT_REFUSED(place(earlier, {scratch.folder() / "." / earlier.filename()}), "is an input of this run");
  EXPECT_REFUSED(place(scratch.write("notes.txt", "mine")), "exists and is not an ensift result");
  EXPECT_REFUSED(place(scratch.folder()), "exists and is not an ensift result");
  EXPECT_REFUSED(place(scratch.folder() / "absent" / "r.h5"), "r.h5: cannot write");
}

TEST_F(Result, WithoutRoomTheEarlierResultStays) {
  const Path earlier = write(place());
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, SIG_IGN);
  const auto overfill = [&] {
    ResultWriter writer(world, place(earlier), "label", Deck(), 0);
    const rlimit small{.rlim_cur = 500000, .rlim_max = usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    writer.write_matrix("large", Matrix::Zero(400, 400));
  };
  EXPECT_REFUSED(overfill(), "run.result.h5: cannot write: File too large");
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(file_count(), 1);
  EXPECT_EQ(Hdf5Reader(earlier).text("command"), "train");
}

}  // namespace
}  // namespace ensift::io
