#pragma once

#include <ensift/discovery/discover.hpp>
#include <ensift/io/result.hpp>

namespace ensift::discovery {

/// Collective. The group `model`: the equations, each term with its figures, and the findings.
void write_discovery(io::ResultWriter& result, const Discovery& discovery);
Discovery read_discovery(const io::Hdf5Reader& result);

/// Collective. The group `records`: names, and the samples up to a limit, from which later commands take
/// their default starts, inputs and pictures. Measured rates are not kept.
void write_records(io::ResultWriter& result, const Records& records);
Records read_records(const io::Hdf5Reader& result);

}  // namespace ensift::discovery
