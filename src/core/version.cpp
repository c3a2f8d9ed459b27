#include <ensift/core/version.hpp>

namespace ensift {

std::string_view version() { return ENSIFT_VERSION; }

}  // namespace ensift
