// Times the library's LASSO path for bench/lasso.py, on a problem in HDF5: `columns` [p, n], `y`, `penalties`
// and `gap`. Prints the seconds, then a line for each coefficient that is not zero: step, column, value.
#include <ensift/core/progress.hpp>
#include <ensift/io/hdf5_reader.hpp>
#include <ensift/parallel/session.hpp>
#include <ensift/regression/lasso.hpp>

namespace {

using namespace ensift;

void time_path(const io::Hdf5Reader& file) {
  const auto world = parallel::Communicator::world();
  const Indices shape = file.shape("columns");
  const parallel::Range own = world.share(shape[0]);
  Matrix block = Eigen::Map<const Matrix>(
      file.read<double>("columns", {own.begin, 0}, {own.size(), shape[1]}).data(), shape[1], own.size());
  const Vector y = Eigen::Map<const Vector>(file.read<double>("y").data(), shape[1]);
  const std::vector<double> penalties = file.read<double>("penalties");
  const double gap = file.read<double>("gap").front();

  world.barrier();
  const Stopwatch clock;
  const regression::DenseDesign design(world, std::move(block), shape[0]);
  const std::vector<regression::LassoPoint> path = regression::lasso_path(design, y, penalties, gap);
  if (!world.is_root()) return;
  fmt::print("{}\n", clock.seconds());
  for (std::size_t step = 0; step < path.size(); ++step) {
    for (Index i = 0; i < path[step].values.size(); ++i) {
      fmt::print("{} {} {}\n", step, path[step].support[i], path[step].values(i));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const parallel::Session session;
  return session.run([&] {
    if (argc != 2) throw InputError("usage: bench_lasso PROBLEM.h5");
    time_path(io::Hdf5Reader(argv[1]));
  });
}
