#include <gtest/gtest.h>

#include <ensift/io/deck.hpp>

#include "support/scratch.hpp"

namespace ensift::io {
namespace {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;

Deck sample() {
  return Deck::parse(R"toml([data]
file = "a.csv"
missing = [-999, "?"]
[stop]
steps = 1e6
seconds = 2
[parameters]
z = { guess = 1.5 }
"a (m.s)" = { guess = 2 }
)toml",
                     "runs/deck.toml");
}

const Words known{"data.file", "data.missing", "stop.steps", "stop.seconds", "parameters.*.guess"};

TEST(Deck, GivesTypedValues) {
  const Deck deck = sample();
  deck.check_keys(known);
  EXPECT_EQ(deck.require<Index>("stop.steps"), 1000000);
  EXPECT_EQ(deck.require<double>("stop.seconds"), 2);
  EXPECT_EQ(deck.require<Path>("data.file"), "runs/a.csv");
  EXPECT_EQ(deck.require<Words>("data.file"), Words{"a.csv"});
  EXPECT_EQ(deck.words("data.missing"), (Words{"-999", "?"}));
  EXPECT_EQ(deck.get<Index>("stop.evaluations", 7), 7);
  EXPECT_FALSE(deck.holds<Index>("parameters.z.guess"));
  EXPECT_EQ(deck.names("parameters"), (Words{"z", "a (m.s)"}));
  EXPECT_EQ(deck.require<double>(Deck::child("parameters", "a (m.s)") + ".guess"), 2);
}

TEST(Deck, OverridesLeaveTheOriginalAlone) {
  const Deck original = sample();
  Deck deck = original;
  deck.set("data.file=b=1.csv");
  deck.set("parameters.z={ guess = 3 }");
  deck.set("parameters.b.guess=4");
  deck.set_text("model.name", "12");
  EXPECT_EQ(deck.require<Path>("data.file"), "b=1.csv");
  EXPECT_EQ(deck.require<std::string>("model.name"), "12");
  EXPECT_EQ(deck.names("parameters"), (Words{"z", "a (m.s)", "b"}));
  EXPECT_EQ(Deck::parse(deck.text(), "again.toml").require<double>("parameters.z.guess"), 3);
  EXPECT_EQ(original.require<double>("parameters.z.guess"), 1.5);
}

TEST(Deck, FaultsGiveTheirPlace) {
  Deck deck = sample();
  EXPECT_REFUSED(deck.check_keys({"data.file", "data.missing", "stop.step"}),
                 "runs/deck.toml:5: unknown key 'stop.steps'; did you mean 'stop.step'?");
  EXPECT_REFUSED(Deck::parse("steps = 1", "d.toml").check_keys(known), "did you mean 'stop.steps'?");
  EXPECT_REFUSED(Deck::parse("[parameters]\nb = 1", "d.toml").check_keys(known), "'parameters.b.guess'?");
  EXPECT_REFUSED(Deck::parse("[stpo]", "d.toml").check_keys(known), "d.toml:1: unknown key 'stpo'");
  EXPECT_REFUSED(deck.find<Index>("parameters.z.guess"),
                 "runs/deck.toml:8: parameters.z.guess must be a whole number, not 1.5");
  EXPECT_REFUSED(deck.require<double>("stop.loss"), "runs/deck.toml:4: stop.loss is required");
  EXPECT_REFUSED(deck.choice("data.file", {"x", "y"}), "must be one of x, y, not 'a.csv'");
  EXPECT_REFUSED(Deck::parse("a = 1\nb = \n", "d.toml"), "d.toml:2: not valid TOML");
  EXPECT_REFUSED(deck.set("stop.steps"), "not of the form table.key=VALUE");
  EXPECT_REFUSED(deck.set("stop.steps.x=1"), "stop.steps is not a table");
  deck.set("stop.steps=-1");
  EXPECT_REFUSED(deck.within<Index>("stop.steps", 1, 0, 9), "command line: stop.steps must be at least 0");
  deck.set("stop.seconds=nan");
  EXPECT_REFUSED(deck.find<double>("stop.seconds"), "must be a finite number");
}

TEST(Deck, IsReadOnEveryRank) {
  test::Scratch scratch;
  const auto world = parallel::Communicator::world();
  EXPECT_EQ(Deck::read(world, scratch.write("d.toml", "\uFEFF[a]\r\nb = 3\r\n")).require<Index>("a.b"), 3);
  EXPECT_REFUSED(Deck::read(world, scratch.folder() / "absent.toml"), "absent.toml: cannot open");
}

}  // namespace
}  // namespace ensift::io
