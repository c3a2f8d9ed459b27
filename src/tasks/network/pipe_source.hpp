#pragma once

#include "encoding.hpp"

#include <ensift/io/table_stream.hpp>

namespace ensift::tasks {

/// The rows of `opening`, then the rest of `stream`, each once. It holds only the rows not yet handed on.
/// `warnings` must outlive it.
std::unique_ptr<kalman::SampleSource> pipe_source(io::TableStream stream, const io::Table& opening,
                                                  Encoding encoding, std::vector<std::string>& warnings);

}  // namespace ensift::tasks
