#pragma once

#include <ensift/core/errors.hpp>
#include <ensift/parallel/communicator.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace ensift::test {

/// A temporary folder that all ranks share. Every call is collective.
class Scratch {
 public:
  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "ensift-test-XXXXXX";
    if (world_.is_root() && mkdtemp(name.data()) == nullptr) std::abort();
    world_.broadcast(name);
    folder_ = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    world_.barrier();
    if (world_.is_root()) std::filesystem::remove_all(folder_);
  }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// Returns the file's path.
  std::filesystem::path write(const std::string& name, std::string_view bytes) {
    world_.barrier();
    world_.on_root([&] { std::ofstream(folder_ / name, std::ios::binary) << bytes; });
    return folder_ / name;
  }

 private:
  parallel::Communicator world_ = parallel::Communicator::world();
  std::filesystem::path folder_;
};

/// The message of the InputError that `work` throws; empty if it throws none.
template <class Work>
std::string refusal(const Work& work) {
  try {
    static_cast<void>(work());
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

}  // namespace ensift::test

/// Expects `statement` to throw an InputError whose message holds `part`.
#define EXPECT_REFUSED(statement, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, ensift::test::refusal([&] { return statement; }))
