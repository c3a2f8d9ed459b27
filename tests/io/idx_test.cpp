#include <gtest/gtest.h>

#include <ensift/io/idx.hpp>

#include "support/scratch.hpp"

namespace ensift::io {
namespace {

using namespace std::string_literals;

const std::string plain = "\0\0\x08\x02\0\0\0\x02\0\0\0\x03\1\2\3\4\5\xFF"s;
/// A gzip header, one stored block, and the checksum and length of `plain`.
const std::string gzipped =
    "\x1F\x8B\x08\0\0\0\0\0\0\x03\x01\x12\0\xED\xFF"s + plain + "\xF0\xDE\x5F\x21\x12\0\0\0"s;

TEST(Idx, IsReadPlainOrGzipped) {
  test::Scratch scratch;
  for (const std::string& bytes : {plain, gzipped}) {
    const IdxArray array = read_idx(scratch.write("a.idx", bytes));
    EXPECT_EQ(array.shape, (Indices{2, 3}));
    EXPECT_EQ(array.values, (std::vector<std::uint8_t>{1, 2, 3, 4, 5, 255}));
  }
}

TEST(Idx, IsRefusedWhereverItIsCut) {
  test::Scratch scratch;
  for (const std::string& bytes : {plain, gzipped}) {
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_REFUSED(read_idx(scratch.write("a.idx", bytes.substr(0, size))), "a.idx: ") << size;
    }
  }
}

TEST(Idx, DamageIsNamed) {
  test::Scratch scratch;
  const auto read = [&](const std::string& bytes) { return read_idx(scratch.write("a.idx", bytes)); };
  EXPECT_REFUSED(read("\0\0\x08\x03"s + std::string(12, '\xFF')), "its header is wrong");
  EXPECT_REFUSED(read(plain + "x"), "holds more than the 6 values");
  EXPECT_REFUSED(read("\0\0\x0D\x01\0\0\0\1abcd"s), "only unsigned bytes");
  EXPECT_REFUSED(read(std::string(gzipped).replace(28, 1, "?")), "truncated or damaged");
}

}  // namespace
}  // namespace ensift::io
