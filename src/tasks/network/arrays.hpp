#pragma once

#include "encoding.hpp"

#include <optional>

// Samples that come as arrays, from IDX or HDF5 files. Nothing here is collective.
namespace ensift::tasks {

enum class Part { train, test };

struct Arrays {
  /// As stored, with no targets yet.
  Samples samples;
  models::Shape shape;
  /// The columns "target", or "target1", "target2", ...; none if the targets are not known.
  io::Table targets;
};

/// One part of a folder that holds the four IDX files under MNIST's names, gzipped or not.
Arrays read_idx_folder(const std::filesystem::path& folder, Part part);

/// One IDX file of images, with the labels that lie beside it under the usual name, if any do.
Arrays read_idx_images(const std::filesystem::path& file);

/// One part of an HDF5 file, from the datasets that the deck names or else from those with the usual names.
/// Nothing if the file has no such part, which for `train` means that it is a table of 1-D columns.
std::optional<Arrays> read_hdf5_arrays(const io::Deck& deck, const std::filesystem::path& file, Part part);

/// Flat samples as a table with the columns "x1", "x2", ..., and then the targets.
io::Table as_table(const Arrays& arrays);

/// One mean and scale for all pixels, from the first thousand of `samples`.
Field fit_pixels(const Samples& samples);

/// The images as `encoding` scales them, with their targets. Refuses images of another shape.
Samples encode_images(const Arrays& arrays, const Encoding& encoding);

}  // namespace ensift::tasks
