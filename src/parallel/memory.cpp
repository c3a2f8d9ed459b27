#include <ensift/parallel/memory.hpp>

#include <sys/resource.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace ensift::parallel {
namespace {

constexpr double kibibyte = 1024;

/// The number after `label`, or the file's first without one; infinite if there is none.
double number_in(const std::filesystem::path& file, const std::string& label = "") {
  std::ifstream stream(file);
  for (std::string word; word != label && stream >> word;) {
  }
  double number = 0;
  return stream >> number ? number : HUGE_VAL;
}

/// The tightest limit of this process's control group and those above it, in version 2 or 1.
double control_group_limit() {
  double limit = HUGE_VAL;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    std::filesystem::path folder = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const auto& part : std::filesystem::path(line.substr(line.find('/')))) {
      folder /= part.relative_path();
      limit = std::min(limit, number_in(folder / (unified ? "memory.max" : "memory.limit_in_bytes")));
    }
  }
  return limit;
}

/// Infinite if the variable is unset, or 0 as for `--mem=0`.
double slurm_number(const char* variable) {
  const char* text = std::getenv(variable);
  const double number = text == nullptr ? 0 : std::strtod(text, nullptr);
  return number > 0 ? number : HUGE_VAL;
}

double slurm_grant() {
  return kibibyte * kibibyte *
         std::min(slurm_number("SLURM_MEM_PER_NODE"),
                  slurm_number("SLURM_MEM_PER_CPU") * slurm_number("SLURM_CPUS_ON_NODE"));
}

}  // namespace

Memory measure_memory(const Communicator& comm) {
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Comm_split_type(comm.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &handle);
  const Communicator node(handle);
  const double held = kibibyte * number_in("/proc/self/status", "VmRSS:");
  const double on_node = std::min(kibibyte * number_in("/proc/meminfo", "MemAvailable:"),
                                  std::min(control_group_limit(), slurm_grant()) - node.sum(held));
  MPI_Comm_free(&handle);
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  const double in_process =
      static_cast<double>(addresses.rlim_cur) - kibibyte * number_in("/proc/self/status", "VmSize:");
  return {comm.max(held), comm.min(std::max(0.0, std::min(on_node / node.size(), in_process)))};
}

}  // namespace ensift::parallel
