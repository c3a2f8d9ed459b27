#pragma once

#include <ensift/models/external_program.hpp>

#include "study.hpp"

// The models that a deck can describe. All is collective.
namespace ensift::tasks {

std::unique_ptr<kalman::ForwardModel> read_formula_model(const io::Deck& deck, const Study& study);
std::unique_ptr<kalman::ForwardModel> read_ode_model(const io::Deck& deck, const Study& study);

/// Templates are added to the study's inputs.
models::RunFiles read_run_files(const Job& job, Study& study);
models::Launch read_launch(const io::Deck& deck);

}  // namespace ensift::tasks
