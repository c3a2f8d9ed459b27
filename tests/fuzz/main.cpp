#include <ensift/parallel/session.hpp>

#include "harness.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ensift::parallel::Session session;
  try {
    read_input({reinterpret_cast<const char*>(data), size});
  } catch (const ensift::InputError&) {
    return 0;
  }
  return 0;
}
