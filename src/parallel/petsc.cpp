#include <ensift/parallel/petsc.hpp>

#include <ensift/core/errors.hpp>

namespace ensift::parallel {

void check(PetscErrorCode code) {
  if (code == 0) return;
  const char* text = nullptr;
  static_cast<void>(PetscErrorMessage(code, &text, nullptr));
  throw SolveError("PETSc failed with code {}: {}", static_cast<int>(code), text == nullptr ? "" : text);
}

LogStage::LogStage(const char* name) {
  PetscLogStage stage = -1;
  check(PetscLogStageGetId(name, &stage));
  if (stage < 0) check(PetscLogStageRegister(name, &stage));
  check(PetscLogStagePush(stage));
}

LogStage::~LogStage() { static_cast<void>(PetscLogStagePop()); }

}  // namespace ensift::parallel
