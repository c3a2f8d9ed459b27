#pragma once

#include <petscsys.h>

#include <exception>
#include <utility>

namespace ensift::parallel {

/// Throws a SolveError with PETSc's message unless `code` is success.
void check(PetscErrorCode code);

/// The one owner of a PETSc handle: `Owned<Mat, MatDestroy> a; check(MatCreate(comm, a.out()));`
template <class Handle, PetscErrorCode (*destroy)(Handle*)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  /// Destruction is collective, so a rank that is unwinding leaves the handle to PetscFinalize.
  ~Owned() {
    if (std::uncaught_exceptions() == 0) static_cast<void>(destroy(&handle_));
  }

  [[nodiscard]] Handle get() const { return handle_; }
  /// Where a PETSc constructor puts the new handle.
  Handle* out() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

/// Books the time until it goes out of scope under `name` in the profile that `-log_view` prints.
class LogStage {
 public:
  explicit LogStage(const char* name);
  LogStage(const LogStage&) = delete;
  LogStage& operator=(const LogStage&) = delete;
  ~LogStage();
};

}  // namespace ensift::parallel
